; (define (my-fib n) n)
(define (my-fib n)
  (if (< n 2) n (+ (my-fib (- n 1)) (my-fib (- n 2)))))

(define (add-up n)
  (let loop ((i 0) (total 0))
    (if (= i n) total (loop (+ i 1) (+ total (my-fib i))))))

(print (add-up 15))
