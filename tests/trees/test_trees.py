import copy
import random

import numpy as np
import pytest

from tensornli import InputError, Tree, parse_tree
from tensornli.checks.gradcheck import random_pairs
from tensornli.trees.batch import bucket
from tensornli.trees.forest import build_forest, pack_forests


@pytest.mark.parametrize(
    "text", ["( ( a b ) c )", "((a b)c)", " (( a\u00a0b ) ( c ) ) ", "(a b) c", "(((a b) c))"]
)
def test_spellings_of_one_tree(text):
    assert parse_tree(text) == Tree.pair(Tree.pair("a", "b"), "c")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("( ( a b ) c", "character 1 is never closed"),
        ("( a b ) )", "character 9 closes nothing"),
        ("( ( a ( ) c )", "3 '\\(' and 2 '\\)'"),
        ("(S (NP (DT a) (NN b)) (VP (VB c))", "never closed"),
        ("( " * 20_001, "deeper than 20,000"),
        ("( " + "a " * 20_002 + ")", "deeper than 20,000"),
        ("( a ( ) )", "character 5 holds 0"),
        ("a b", "no bracket around"),
        (" ", "empty"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_trees_name_their_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_tree(text)


@pytest.mark.parametrize(
    "text",
    ["( not " * 20_000 + "a" + " )" * 20_000, "( " * 20_000 + "a" + " b )" * 20_000],
    ids=["right", "left"],
)
def test_the_deepest_trees_need_no_recursion(text):
    tree = parse_tree(text)
    assert (tree.depth, str(tree)) == (20_000, text)
    assert {tree} == {copy.deepcopy(tree)}


def test_noise_parses_to_itself_or_is_refused():
    noise, parsed = random.Random(0), 0
    for _ in range(5000):
        tokens = noise.choices("()ab", k=noise.randrange(9))
        try:
            tree = parse_tree(" ".join(tokens))
        except InputError:
            continue
        parsed += 1
        assert tree.tokens() == [token for token in tokens if token in "ab"]
        assert parse_tree(str(tree)) == tree
    assert parsed > 300


@pytest.mark.slow
def test_the_quantifier_task_has_909_inner_nodes():
    from tensornli.tasks.languages import published_pairs

    data = published_pairs()
    forest = build_forest(data.sentences, data.words.index)
    assert (len(forest.words), int((forest.height > 0).sum())) == (20, 909)


@pytest.mark.parametrize("share", [True, False])
@pytest.mark.parametrize("width", [1, 3, 16])
def test_a_padded_forest_spells_its_trees(share, width):
    """Composing strings row by row must rebuild every tree, reading earlier slots only."""
    generator = np.random.default_rng(width)
    data = random_pairs(generator, 40)
    trees = [tree for example in data for tree in example[1:3]]
    forest = build_forest(trees, data.words.index, share)
    assert forest.multiplicities().sum() == sum(len(tree.postfix) for tree in trees)
    chosen = generator.integers(len(trees), size=(9, 5))
    packed = pack_forests(forest, forest.roots[chosen], width)
    for batch, numbers in enumerate(chosen):
        words, left, right, mask, roots, used, *_ = packed.at(batch)
        slots = [data.words[word] for word in words]
        for row in range(used):
            slots += [f"( {slots[x]} {slots[y]} )" for x, y in zip(left[row], right[row], strict=True)]
        assert [slots[root] for root in roots] == [str(trees[number]) for number in numbers]
        assert not mask[used:].any()
        real = np.array(slots[len(words) :])[mask[:used].ravel()]
        assert set(slots[len(words) :]) == set(real)
        assert not share or len(set(real)) == len(real)


def test_buckets_are_few_and_tight():
    sizes = range(1, 1025)
    assert all(size <= bucket(size) <= 1.5 * size for size in sizes)
    assert len(set(map(bucket, sizes))) == 20


def test_small_trees_fill_the_gaps_beside_a_deep_one():
    """By levels, the 24 short trees would take 6 rows and the rest of the chain 7 more."""
    trees = [parse_tree("( a " * 8 + "a" + " )" * 8), *(parse_tree(f"( a {n} )") for n in range(24))]
    forest = build_forest(trees, lambda word: int(word) if word != "a" else 99)
    padded = pack_forests(forest, forest.roots[None], 4).at(0)
    assert padded.used == 8 and padded.mask.all()


@pytest.mark.parametrize(
    ("text", "plain", "tags"),
    [
        ("( a b c d )", "( a ( b ( c d ) ) )", ""),
        ("(ROOT (NP (DT a) (JJ b) (NN c)))", "( a ( b c ) )", "DT JJ NN @NP NP"),
        ("( (S (NP (PRP I)) (VP (VB go))) )", "( I go )", "PRP VB S"),
        ("( S ( NP-SBJ ( -NONE- * ) ) ( VP ( VB go ) ( -LRB- -LRB- ) ) )", "( go -LRB- )", "VB -LRB- VP"),
        ("(s (np (dt a) (nn b)) (vp (vb c)))", "( ( a b ) c )", "dt nn np vb s"),
        ("(NP the dog)", "( the dog )", "X X NP"),
        ("(NP (CD 2\xa01\\/2) (NNS cups))", "( 2\xa01\\/2 cups )", "CD NNS NP"),
        ("( 3 pets )", "( 3 pets )", ""),
        ("((A man) (I see))", "( ( A man ) ( I see ) )", ""),
        ("( NOT ( NOT A ) )", "( NOT ( NOT A ) )", ""),
        ("( top ( in x ) )", "( top ( in x ) )", ""),
    ],
)
def test_categories_never_become_words_nor_words_categories(text, plain, tags):
    tree = parse_tree(text)
    assert (str(tree), " ".join(tree.tags)) == (plain, tags)
    assert parse_tree(tree.written(), bool(tags)) == tree


def test_random_penn_trees_keep_their_words_and_constituents():
    chance = random.Random(0)

    def draw(depth, words, spans):
        start = len(words)
        if not depth or chance.random() < 0.3:
            words.append(f"{chance.choice(['w', '3', 'é', 'NP', '-LRB-', '#'])}{start}")
            return f"({chance.choice(['NN', 'DT', 'VBZ'])} {words[-1]})"
        children = [draw(depth - 1, words, spans) for _ in range(chance.randint(1, 4))]
        spans.append(tuple(words[start:]))
        return f"({chance.choice(['S', 'NP', 'VP'])}{chance.choice([' ', '', '  '])}{' '.join(children)})"

    for _ in range(300):
        words, spans = [], []
        text = chance.choice(["{}", "(ROOT {})", "( {} )"]).format(draw(4, words, spans))
        tree = parse_tree(text)
        assert list(tree.words) == words and len(tree.tags) == len(tree.postfix) == 2 * len(words) - 1
        assert set(spans) <= {each.words for each in tree.subtrees()}
        cut = chance.choice([at for at, each in enumerate(text) if each in "()"])
        with pytest.raises(InputError):
            parse_tree(text[:cut] + " " + text[cut + 1 :])


@pytest.mark.parametrize("tagged", [None, True, False])
def test_any_noise_gives_a_whole_tree_or_a_message(tagged):
    noise, parsed = random.Random(1), 0
    for _ in range(6000):
        pieces = ["(", "(", ")", ")", " ", " ", "\xa0", "NP", "a", "3", "-NONE-", "\t"]
        try:
            tree = parse_tree("".join(noise.choices(pieces, k=noise.randrange(12))), tagged)
        except InputError:
            continue
        parsed += 1
        assert tree.fold(lambda _: 1, int.__add__) == len(tree.words) == (len(tree.postfix) + 1) / 2
        assert len(tree.tags) in (0, len(tree.postfix))
    assert parsed > 300
