<?php
// Renders orders through several layers of small functions, for a profile with many calls.

final class Line
{
    public function __construct(public string $name, public int $count, public float $price) {}

    public function total(): float
    {
        return round($this->count * $this->price, 2);
    }
}

function depth(array $tree): int
{
    return 1 + max(array_map(fn($child) => is_array($child) ? depth($child) : 0, $tree));
}

function cell(string $text): string
{
    return sprintf('<td>%s</td>', htmlspecialchars(ucfirst(trim($text))));
}

function order(int $number): string
{
    $lines = array_map(fn($i) => new Line(" item $i ", $i % 5, 1.25 * $i), range($number, $number + 9));
    usort($lines, fn($a, $b) => $a->total() <=> $b->total());
    $rows = array_map(fn($line) => cell($line->name) . cell(number_format($line->total())), $lines);
    return implode("\n", $rows) . depth([[1, [2, [3]]], [4]]);
}

function page(int $first): int
{
    return array_sum(array_map(fn($number) => strlen(order($number)), range($first, $first + 19)));
}

$bytes = 0;
for ($page = 0; $page < (int) $argv[1]; $page++) {
    $bytes += page(20 * $page);
}
echo $bytes, "\n";
