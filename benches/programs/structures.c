/* Everyday data structures, for data profiles. Every heap block is logged, and no two members
 * share a name, so a path's last name tells which type it was found in.
 *
 * usage: structures [ROUNDS]
 */
#include <stddef.h>
#include <string.h>

#include "../../contrib/alloc_log.h"

#define NEW(type, count) ((struct type *)allocate(sizeof(struct type) * (count), #type))
#define CONTAINER(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

static void *allocate(size_t size, const char *type) {
    void *block = calloc(1, size);
    if (!block) abort();
    log_alloc(block, size, type);
    return block;
}

static void release(void *block) {
    log_free(block);
    free(block);
}

struct generator { unsigned long state, draws; } generator = {88172645463325252UL, 0};
struct statistics { long probes, rotations, relaxations, evictions, depths[32]; } statistics;

static unsigned draw(unsigned below) {
    generator.state = generator.state * 6364136223846793005UL + 1442695040888963407UL;
    generator.draws++;
    return (generator.state >> 33) % below;
}

/* A hash table with chains, which grows. */

struct entry { struct entry *chain; unsigned hash; int uses; char word[16]; };
struct bucket { struct entry *first; int length; };
struct table { struct bucket *buckets; unsigned mask, entries; };

static void table_grow(struct table *table) {
    unsigned mask = table->mask * 2 + 1;
    struct bucket *buckets = NEW(bucket, mask + 1);
    for (unsigned i = 0; i <= table->mask; i++)
        for (struct entry *entry = table->buckets[i].first, *next; entry; entry = next) {
            struct bucket *bucket = &buckets[entry->hash & mask];
            next = entry->chain;
            entry->chain = bucket->first;
            bucket->first = entry;
            bucket->length++;
        }
    release(table->buckets);
    table->buckets = buckets;
    table->mask = mask;
}

struct entry *table_intern(struct table *table, const char *word) {
    unsigned hash = 2166136261u;
    for (const char *c = word; *c; c++) hash = (hash ^ *c) * 16777619u;
    struct entry **link = &table->buckets[hash & table->mask].first;
    for (; *link; link = &(*link)->chain) {
        statistics.probes++;
        if ((*link)->hash == hash && !strcmp((*link)->word, word)) return *link;
    }
    struct entry *entry = *link = NEW(entry, 1);
    entry->hash = hash;
    for (int i = 0; i < 15 && word[i]; i++) entry->word[i] = word[i];
    table->buckets[hash & table->mask].length++;
    if (++table->entries > 2 * table->mask) table_grow(table);
    return entry;
}

long count_words(int words) {
    struct table *table = NEW(table, 1);
    table->buckets = NEW(bucket, (table->mask = 3) + 1);
    for (int i = 0; i < words; i++) {
        char word[4] = {'a' + draw(12), 'a' + draw(12), 'a' + draw(6), 0};
        table_intern(table, word)->uses++;
    }
    long sum = 0;
    for (struct bucket *bucket = table->buckets; bucket <= table->buckets + table->mask; bucket++)
        while (bucket->first) {
            struct entry *entry = bucket->first;
            bucket->first = entry->chain;
            sum += entry->uses * bucket->length;
            release(entry);
        }
    release(table->buckets);
    release(table);
    return sum;
}

/* A balanced tree. */

struct tree { struct tree *child[2]; long key; short height; unsigned seen : 1, color : 2; };

static int height(const struct tree *tree) { return tree ? tree->height : 0; }

static void measure(struct tree *tree) {
    int left = height(tree->child[0]), right = height(tree->child[1]);
    tree->height = 1 + (left > right ? left : right);
}

static struct tree *rotate(struct tree *tree, int side) {
    struct tree *top = tree->child[side];
    tree->child[side] = top->child[!side];
    top->child[!side] = tree;
    measure(tree);
    measure(top);
    statistics.rotations++;
    return top;
}

struct tree *tree_insert(struct tree *tree, long key, int depth) {
    if (!tree) {
        statistics.depths[depth & 31]++;
        tree = NEW(tree, 1);
        tree->key = key;
        tree->color = key;
    } else if (key != tree->key) {
        int side = key > tree->key;
        struct tree *child = tree->child[side] = tree_insert(tree->child[side], key, depth + 1);
        if (height(child) > height(tree->child[!side]) + 1) {
            if (height(child->child[!side]) > height(child->child[side]))
                tree->child[side] = rotate(child, !side);
            return rotate(tree, side);
        }
    } else {
        tree->seen = 1;
    }
    measure(tree);
    return tree;
}

long tree_fell(struct tree *tree) {
    if (!tree) return 0;
    long sum = tree->seen + tree->color + tree_fell(tree->child[0]) + tree_fell(tree->child[1]);
    release(tree);
    return sum;
}

/* Shortest paths, with a binary heap of structs. */

struct edge { int target; float cost; };
struct vertex { struct edge *edges; int degree; float distance; struct vertex *previous; };
struct pending { float priority; int which; long stamp; };
struct queue { struct pending *items; int size; long clock; };

void queue_push(struct queue *queue, float priority, int which) {
    int at = queue->size++;
    for (; at && queue->items[(at - 1) / 2].priority > priority; at = (at - 1) / 2)
        queue->items[at] = queue->items[(at - 1) / 2];
    queue->items[at] = (struct pending){priority, which, queue->clock++};
}

struct pending queue_pop(struct queue *queue) {
    struct pending *items = queue->items, least = items[0], last = items[--queue->size];
    int at = 0;
    for (int below; (below = 2 * at + 1) < queue->size; at = below) {
        if (below + 1 < queue->size && items[below + 1].priority < items[below].priority) below++;
        if (last.priority <= items[below].priority) break;
        items[at] = items[below];
    }
    items[at] = last;
    return least;
}

long shortest_paths(int count) {
    struct vertex *vertices = NEW(vertex, count);
    for (int i = 0; i < count; i++) {
        vertices[i].degree = 2 + draw(6);
        vertices[i].edges = NEW(edge, vertices[i].degree);
        vertices[i].distance = i ? 1e9f : 0;
        for (int j = 0; j < vertices[i].degree; j++)
            vertices[i].edges[j] = (struct edge){draw(count), 1 + draw(100)};
    }
    struct queue *queue = NEW(queue, 1);
    queue->items = NEW(pending, 8 * count);
    for (queue_push(queue, 0, 0); queue->size;) {
        struct pending next = queue_pop(queue);
        struct vertex *from = vertices + next.which;
        if (next.priority > from->distance) continue;
        for (struct edge *edge = from->edges; edge < from->edges + from->degree; edge++) {
            float distance = from->distance + edge->cost;
            if (distance >= vertices[edge->target].distance) continue;
            vertices[edge->target].distance = distance;
            vertices[edge->target].previous = from;
            statistics.relaxations++;
            queue_push(queue, distance, edge->target);
        }
    }
    long hops = 0;
    for (int i = 0; i < count; i++) {
        for (struct vertex *on = &vertices[i]; on; on = on->previous) hops++;
        release(vertices[i].edges);
    }
    release(queue->items);
    release(queue);
    release(vertices);
    return hops;
}

/* Bodies that attract one another: an array of nested structs. */

struct vector { double x, y, z; };
struct body { struct vector position, velocity; double mass; int bounces; };

static void nudge(struct vector *vector, const struct vector *by, double factor) {
    vector->x += by->x * factor;
    vector->y += by->y * factor;
    vector->z += by->z * factor;
}

void advance(struct body *bodies, int count) {
    for (int i = 0; i < count; i++)
        for (int j = i + 1; j < count; j++) {
            struct vector apart = bodies[j].position;
            nudge(&apart, &bodies[i].position, -1);
            double pull = 0.01 / (1 + apart.x * apart.x + apart.y * apart.y + apart.z * apart.z);
            nudge(&bodies[i].velocity, &apart, pull * bodies[j].mass);
            nudge(&bodies[j].velocity, &apart, -pull * bodies[i].mass);
        }
    for (int i = count; i-- > 0;) {
        nudge(&bodies[i].position, &bodies[i].velocity, 0.1);
        if (bodies[i].position.z < 0) bodies[i].velocity.z *= -1, bodies[i].bounces++;
    }
}

long simulate(int count, int steps) {
    struct body *bodies = NEW(body, count);
    for (int i = 0; i < count; i++) {
        bodies[i].position = (struct vector){draw(9), draw(9), draw(2)};
        bodies[i].mass = 1 + draw(5);
    }
    while (steps--) advance(bodies, count);
    long bounces = 0;
    for (int i = 0; i < count; i++) bounces += bodies[i].bounces;
    release(bodies);
    return bounces;
}

/* A cache whose pages are on an intrusive list, with a callback that takes a void pointer. */

struct link { struct link *before, *after; };
struct page { long number; int hits; struct link recency; unsigned char bytes[24]; };
struct cache {
    int capacity, held;
    struct link ring;
    struct page *slots[64];
    void (*on_evict)(void *context, struct page *page);
    void *context;
};
struct audit { long evicted_hits, checksum; };

static void unlink_page(struct link *link) {
    link->before->after = link->after;
    link->after->before = link->before;
}

static void audit_page(void *context, struct page *page) {
    ((struct audit *)context)->evicted_hits += page->hits;
    for (int i = 0; i < 24; i += 5) ((struct audit *)context)->checksum += page->bytes[i];
}

void cache_evict(struct cache *cache, struct page *page) {
    unlink_page(&page->recency);
    cache->slots[page->number & 63] = NULL;
    cache->held--;
    cache->on_evict(cache->context, page);
    statistics.evictions++;
    release(page);
}

struct page *cache_get(struct cache *cache, long number) {
    struct page *page = cache->slots[number & 63];
    if (page && page->number == number) {
        unlink_page(&page->recency);
    } else {
        if (!page && cache->held == cache->capacity)
            page = CONTAINER(cache->ring.before, struct page, recency);
        if (page) cache_evict(cache, page);
        page = cache->slots[number & 63] = NEW(page, 1);
        page->number = number;
        cache->held++;
    }
    page->hits++;
    page->recency = (struct link){&cache->ring, cache->ring.after};
    cache->ring.after = cache->ring.after->before = &page->recency;
    return page;
}

long use_cache(int requests) {
    struct cache *cache = NEW(cache, 1);
    struct audit *audit = NEW(audit, 1);
    cache->capacity = 40;
    cache->ring.before = cache->ring.after = &cache->ring;
    cache->on_evict = audit_page;
    cache->context = audit;
    while (requests--) cache_get(cache, draw(8) ? draw(36) : draw(500))->bytes[draw(24)]++;
    while (cache->held) cache_evict(cache, CONTAINER(cache->ring.after, struct page, recency));
    long sum = audit->evicted_hits + audit->checksum;
    release(audit);
    release(cache);
    return sum;
}

/* An interpreter of trees with a tagged union, and a switch that becomes a jump table. */

enum kind { LITERAL, VARIABLE, ADD, MULTIPLY, NEGATE, CHOOSE, ASSIGN };
struct binding { long value; int loads, stores; } bindings[16];
struct expression {
    enum kind kind;
    int visits;
    union {
        long literal;
        struct binding *variable;
        struct { struct expression *left, *right; } pair;
    } as;
};

struct expression *compose(int depth) {
    struct expression *expression = NEW(expression, 1);
    switch (expression->kind = depth ? 2 + draw(5) : draw(2)) {
    case LITERAL: expression->as.literal = draw(9); break;
    case VARIABLE: expression->as.variable = &bindings[draw(16)]; break;
    default:
        expression->as.pair.left = compose(depth - 1);
        expression->as.pair.right = compose(depth - 1);
    }
    return expression;
}

long evaluate(struct expression *e) {
    e->visits++;
    switch (e->kind) {
    case LITERAL: return e->as.literal;
    case VARIABLE: e->as.variable->loads++; return e->as.variable->value;
    case ADD: return (evaluate(e->as.pair.left) + evaluate(e->as.pair.right)) % 1000;
    case MULTIPLY: return evaluate(e->as.pair.left) * evaluate(e->as.pair.right) % 1000;
    case NEGATE: return -evaluate(e->as.pair.right);
    case CHOOSE: return evaluate(e->visits & 1 ? e->as.pair.left : e->as.pair.right);
    case ASSIGN: {
        struct binding *binding = &bindings[evaluate(e->as.pair.left) & 15];
        binding->stores++;
        return binding->value = evaluate(e->as.pair.right);
    }
    }
    return 0;
}

void discard(struct expression *expression) {
    if (expression->kind >= ADD) discard(expression->as.pair.left), discard(expression->as.pair.right);
    release(expression);
}

int main(int argc, char **argv) {
    long sum = 0;
    for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--) {
        sum += count_words(2000) + shortest_paths(500) + simulate(24, 6) + use_cache(1500);
        struct tree *tree = NULL;
        for (int i = 0; i < 500; i++) tree = tree_insert(tree, draw(1000), 0);
        sum += tree_fell(tree);
        struct expression *expression = compose(7);
        for (int i = 0; i < 60; i++) sum += evaluate(expression);
        discard(expression);
    }
    printf("%ld %ld\n", sum, statistics.probes + statistics.rotations + statistics.evictions);
}
