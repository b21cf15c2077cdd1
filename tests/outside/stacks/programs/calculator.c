/* A recursive-descent parser, and three passes over its trees. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct node { char operation; double value; struct node *left, *right; } node;
static const char *at;

static node *make(char operation, double value, node *left, node *right) {
    node *it = malloc(sizeof *it);
    *it = (node){operation, value, left, right};
    return it;
}

static node *sum(void);
static node *atom(void) {
    if (*at != '(') return make('n', strtod(at, (char **)&at), NULL, NULL);
    at++;
    node *inner = sum();
    at++;
    return inner;
}
static node *product(void) {
    node *left = atom();
    while (*at == '*' || *at == '^') { char operation = *at++; left = make(operation, 0, left, atom()); }
    return left;
}
static node *sum(void) {
    node *left = product();
    while (*at == '+') { at++; left = make('+', 0, left, product()); }
    return left;
}

static double evaluate(const node *it);
static double power(const node *it) { return pow(fabs(evaluate(it->left)), 1 / (1 + fabs(evaluate(it->right)))); }
static double evaluate(const node *it) {
    switch (it->operation) {
    case '+': return evaluate(it->left) + evaluate(it->right);
    case '*': return fmod(evaluate(it->left) * evaluate(it->right), 97);
    case '^': return power(it);
    default: return it->value;
    }
}

static void walk(node *it, void (*visit)(node *)) {
    if (it->left) walk(it->left, visit), walk(it->right, visit);
    visit(it);
}
static char listing[64];
static void list(node *it) { snprintf(listing, sizeof listing, "%c %d", it->operation, (int)it->value); }
static void release(node *it) { free(it); }

static void generate(char *text, int seed) {
    sprintf(text, "%d.5*(%d+2^(%d*3+1.25))+%d*%d+7", seed, seed % 13, seed % 7, seed % 5, seed % 11);
}
static double run(const node *tree) { double all = 0; for (int i = 0; i < 9; i++) all += evaluate(tree); return all; }
static void show(node *tree) { walk(tree, list); }
static void discard(node *tree) { walk(tree, release); }

int main(void) {
    double all = 0;
    for (int seed = 0; seed < 500; seed++) {
        char text[128];
        generate(text, seed);
        at = text;
        node *tree = sum();
        all += run(tree);
        if (seed % 2) show(tree);
        discard(tree);
    }
    printf("%f\n", all);
}
