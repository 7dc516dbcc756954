sat
((define-fun b!2 () Bool true)
 (define-fun x!3 () (_ BitVec 8) #x01)
 (define-fun n!4 () Int (- 3))
 (define-fun a!5 () (Array Int (_ BitVec 8)) (store ((as const (Array Int (_ BitVec 8))) #b00000000) 2 (_ bv7 8)))
 (define-fun f!f0 ((p Bool) (q (_ BitVec 8))) (_ BitVec 8) (ite (and (not p) (= q #x01)) #x09 #x05)))
