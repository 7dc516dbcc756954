/*@ opt -fun f @*/ // "/*@"
/*@ rel_in (and (= n$1 n$2) (forall ((i Int)) (= (select HEAP$1 i) (select HEAP$2 i)))) @*/
/*@ pre (let ((d (- n$1 (* 2 n$2)))) (=> (distinct d 0) (< (mod d 3) (div p$1 4)))) @*/
/*@ rel_out (or (not (>= result$1 result$2)) (= HEAP$1 (store HEAP$2 p$2 (ite true 1 (+ 2 3))))) @*/
/*@ addfuncond g (<= result$1 7) @*/
