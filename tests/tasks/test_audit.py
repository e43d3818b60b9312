import pytest

from tensornli import Dataset, Example, audit, parse_tree, read_pairs

WALK, MOVE, NO = "( ( all pets ) walk )", "( ( all pets ) move )", "( ( not_all pets ) walk )"
ROWS = [
    ("<", WALK, MOVE),  # Exact.
    ("<", WALK, MOVE),  # A duplicate.
    ("<", MOVE, WALK),  # False, and not the converse of the first.
    ("|", WALK, NO),  # Weaker than ^.
    ("^", WALK, NO),  # Exact, and contradicts the row above.
]


def write_tsv(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows))
    return path


def test_each_fault_is_counted_and_shown(cli, tmp_path):
    path = write_tsv(tmp_path / "pairs.tsv", [*ROWS, ("#", WALK, "( ( all cats ) walk )")])
    result = cli("audit", path, "--json").json
    keys = "pairs exact weaker false undecided duplicates contradictions broken_converses".split()
    assert [result[key] for key in keys] == [6, 3, 1, 1, 1, 1, 1, 1]
    (false,) = result["examples"]["false"]
    assert (false["place"], false["relation"]) == (f"{path}:3", ">")
    assert false["countermodel"]["extensions"] == {"pets": [0], "move": [0], "walk": []}
    text = cli("audit", path).out
    assert "does move; does not walk" in text and "'cats' is not in" in text


def test_relabel_writes_sound_labels_or_nothing(cli, refused, tmp_path):
    path, out = write_tsv(tmp_path / "pairs.tsv", ROWS), tmp_path / "sound.tsv"
    assert cli("audit", path, f"--relabel={out}").status == 0
    assert [e.label for e in read_pairs(out)] == list("<<>^^")
    assert "is also an input" in refused("audit", path, f"--relabel={path}")
    write_tsv(path, [*ROWS, ("#", "cats", "pets")])
    assert "pairs.tsv:6: cannot be relabelled" in refused("audit", path, f"--relabel={tmp_path / 'none.tsv'}")
    assert not (tmp_path / "none.tsv").exists()


@pytest.mark.slow
def test_leaks(cli, tmp_path):
    train = write_tsv(tmp_path / "train.tsv", [ROWS[0], ("=", WALK, "( ( no pets ) ( not walk ) )")])
    test = write_tsv(tmp_path / "test.tsv", [("#", WALK, MOVE), (">", MOVE, WALK), ROWS[4]])
    assert cli("audit", train, test, "--json").json["leaks"] == {
        "pairs": 1,
        "pairs_with_another_label": 1,
        "swapped_pairs": 1,
        "sentences": 2,
        "test_sentences": 3,
        "unseen_words": 1,
        "de_morgan_pairs": 1,
    }
    assert "hypothesis only" in cli("audit", train, test).out


@pytest.mark.filterwarnings("ignore::tensornli.DataWarning")
def test_a_label_that_the_hypothesis_gives_away_is_found():
    def rows(numbers):
        words = [("yes", "x") if n % 4 else ("no", "never") for n in numbers]
        trees = [parse_tree(f"( {word} w{n} )") for n, (_, word) in zip(numbers, words, strict=True)]
        return Dataset(
            tuple(Example(label, parse_tree("p"), t) for (label, _), t in zip(words, trees, strict=True))
        )

    found = audit(rows(range(40)), rows(range(40, 60)))["baselines"]
    assert found == {"majority": 0.75, "premise_only": 0.75, "hypothesis_only": 1}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "counts"), [("f1_train", [16_107, 357, 11_298]), ("f1_test", [3887, 61, 2513])]
)
def test_the_published_quantifier_labels(public_data, name, counts):
    result = audit(public_data / "quantifiers" / f"{name}.txt", best_fit=False)
    assert [result[grade] for grade in ("exact", "weaker", "false")] == counts


@pytest.mark.slow
def test_the_published_propositional_labels_are_exact(public_data):
    result = audit([public_data / "propositional" / f"test{n}" for n in (0, 1, 2, 12)])
    assert result["exact"] == result["pairs"] == 3467
