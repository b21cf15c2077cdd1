module Number.Collatz (steps', (<+>)) where

steps' :: Int -> Int
steps' 1 = 0
steps' n = 1 + steps' (if even n then n `div` 2 else 3 * n + 1)

{-# NOINLINE (<+>) #-}
(<+>) :: Int -> Int -> Int
a <+> b = a + steps' b
