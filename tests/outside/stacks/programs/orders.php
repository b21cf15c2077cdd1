<?php
// An interpreter whose built-in functions call back into the script.
function orders(int $count): array {
    return array_map(fn($id) => ['id' => $id, 'item' => sprintf('item-%03d', $id * 7919 % 211)], range(1, $count));
}
for ($round = 0; $round < 12; $round++) {
    $orders = json_decode(json_encode(orders(400)), true);
    usort($orders, fn($a, $b) => strnatcmp($a['item'], $b['item']));
    $hashes = array_filter(array_map(fn($order) => md5(serialize($order)), $orders), fn($hash) => $hash < '8');
    sort($hashes);
}
echo count($hashes), "\n";
