unsat
(error "line 3: out of |memory|") ; unknown timeout
