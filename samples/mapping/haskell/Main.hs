import Number.Collatz

main :: IO ()
main = print (foldl (<+>) 0 [1 .. 2000])
