"""Analogies ignore case, as gensim's do."""

import numpy as np
import pytest

from tensornli import WordVectors, similarity, write_vectors


def test_another_case_of_the_answer_is_right_and_of_a_given_word_is_passed_over(tmp_path):
    vectors = {
        "ram": [1, 0, 0],
        "ewe": [1, 1, 0],
        "bull": [0, 0, 1],
        "BULL": [-0.3, 0.7, 1],
        "cow": [0.4, 0.4, 1],
        "Cow": [0, 0.7, 1],
        "calf": [0.1, 0.6, 1],
    }
    (tmp_path / "questions").write_text(": animals\nram ewe bull cow\nRAM Ewe BULL COW\n")
    space = WordVectors(tuple(vectors), np.array(list(vectors.values()), np.float32))
    assert similarity(space, tmp_path / "questions")["accuracy"] == 1


def test_gensim_marks_the_same_questions_right(tmp_path):
    gensim = pytest.importorskip("gensim")
    random = np.random.default_rng(0)
    stems = ["ant", "bee", "cow", "doe", "elk", "fox", "größe", "hen"]
    spellings = [case(stem) for stem in stems for case in (str.lower, str.title, str.upper)]
    words = [word for word in random.permutation(spellings).tolist() if word != "ant"]
    write_vectors(WordVectors(tuple(words), random.normal(size=(len(words), 4))), tmp_path / "vectors")
    questions = [random.choice(stems, 4, replace=False).tolist() for _ in range(300)]
    lines = dict.fromkeys(" ".join(map(random.choice([str.lower, str.title]), each)) for each in questions)
    (tmp_path / "questions").write_text("\n".join([": all", *lines]), "utf-8")

    theirs = gensim.models.KeyedVectors.load_word2vec_format(str(tmp_path / "vectors"))
    _, (*_, total) = theirs.evaluate_word_analogies(str(tmp_path / "questions"))
    for marked, accuracy in (("correct", 1), ("incorrect", 0)):
        chosen = [line for line in lines if tuple(line.upper().split()) in total[marked]]
        (tmp_path / marked).write_text("\n".join([": all", *chosen]), "utf-8")
        found = similarity(tmp_path / "vectors", tmp_path / marked)
        assert len(chosen) > 20 and (found["accuracy"], found["coverage"]) == (accuracy, 1)
