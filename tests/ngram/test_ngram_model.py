import gzip
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.errors import BadInput
from onrecord.listen.ngram import NGram, read_arpa, train, training, write_arpa
from onrecord.listen.ngram.model import START, step
from onrecord.system import files

FOUR = "The bill is passed. The bill is late. Thank you. The house is adjourned at 5."
SENTENCES = st.lists(st.lists(st.sampled_from(["ab", "cd", "ef", "gh"]), min_size=1), max_size=12)


def lines(sentences):
    return "\n".join(map(" ".join, sentences))


def zipf_sentences(count):
    random = np.random.default_rng(0)
    spell = str.maketrans("0123456789", "bcdfghjklm")
    return [
        [f"aa{n % 300}".translate(spell) for n in random.zipf(1.3, random.integers(1, 12))]
        for _ in range(count)
    ]


def assert_sums_to_one(model, states):
    for state in states:
        total = sum(10 ** step(model.tree, state, w)[0] for w in range(len(model.words)))
        assert total == pytest.approx(1, abs=1e-4)


def textbook(sentences):
    """Modified Kneser-Ney, straight from its definition."""
    counts = Counter()
    for sentence in sentences:
        words = ["<s>", *sentence, "</s>"]
        counts.update([tuple(words[:2]), *zip(words, words[1:], words[2:], strict=False)])
    for order in (3, 2):
        counts.update([gram[1:] for gram in counts if len(gram) == order])
    after, discounts = defaultdict(dict), {}
    for gram, count in counts.items():
        after[gram[:-1]][gram[-1]] = count
    for order in (1, 2, 3):
        n = Counter(count for gram, count in counts.items() if len(gram) == order)
        y = n[1] / (n[1] + 2 * n[2])
        discounts[order] = [0] + [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]

    def probability(context, word):
        lower = probability(context[1:], word) if context else 1 / (len(after[()]) + 1)
        if not (seen := after.get(context)):
            return lower
        taken = {w: discounts[len(context) + 1][min(count, 3)] for w, count in seen.items()}
        own = seen.get(word, 0) - taken.get(word, 0)
        return (own + sum(taken.values()) * lower) / sum(seen.values())

    return probability


def test_four_sentences_are_enough(scripted):
    model = train([scripted(FOUR)])
    assert "five" in model.words
    assert model.score(["the", "bill", "is", "passed"]) > model.score(["is", "the", "passed"])
    assert_sums_to_one(model, range(sum(model.sizes)))


@given(SENTENCES)
def test_every_context_sums_to_one(scripted, sentences):
    model = train([scripted(lines(sentences))])
    assert_sums_to_one(model, range(sum(model.sizes)))


def test_nothing_to_learn_from():
    assert_sums_to_one(train([]), [START])


def test_estimates_follow_the_definition(scripted):
    sentences = zipf_sentences(400)
    model, probability = train([scripted(lines(sentences[:300]))]), textbook(sentences[:300])
    for sentence in sentences[250:]:
        words = ["<s>", *sentence, "</s>"]
        each = [probability(tuple(words[:n][-2:]), words[n]) for n in range(1, len(words))]
        assert model.score(sentence) == pytest.approx(np.log10(each).sum(), abs=1e-4)


def test_batches_change_nothing(scripted, monkeypatch):
    scripts = [scripted(lines(zipf_sentences(n))) for n in (30, 60, 90)]
    whole = files.pack(train(scripts))
    monkeypatch.setattr(training, "BATCH", 10)
    assert files.pack(train(iter(scripts))) == whole


def test_a_bounded_model_is_still_a_distribution(scripted):
    model = train([scripted(lines(zipf_sentences(200)))], most=100)
    assert 50 < model.sizes[2] <= 100
    assert_sums_to_one(model, range(0, sum(model.sizes), 7))


@pytest.mark.parametrize("name", ["model.arpa", "model.arpa.gz", "model.stored"])
def test_round_trip(scripted, tmp_path, name):
    model, path = train([scripted(FOUR + " Čudo žito.")]), tmp_path / name
    if name.endswith("stored"):
        files.save(path, model)
        again = files.load(path, NGram)
    else:
        write_arpa(model, path)
        again = read_arpa(path)
    assert (again.words, again.sizes) == (model.words, model.sizes)
    for ours, theirs in zip(model.tree, again.tree, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)


FOREIGN = """made by another tool

\\data\\
ngram 1=4
ngram  2 = 3
ngram 3=1
ngram 4=1

\\1-grams:
-1 B -0.5
-99 <s> -0.25
-2 A -0.125
-3 </s>

\\2-grams:
-0.3 B A
-0.2 A B -0.0625
-0.1 <s> A -1

\\3-grams:
-0.01 <s> A B -2

\\4-grams:
-0.001 <s> A B A

\\end\\
"""


def test_a_foreign_model_of_higher_order(tmp_path):
    path = tmp_path / "foreign.arpa"
    path.write_text(FOREIGN, encoding="utf-8-sig", newline="\r\n")
    model = read_arpa(path)
    assert model.score("ABA") == pytest.approx(-0.1 - 0.01 - 0.001 - 0.125 - 3)
    assert model.score("ABB") == pytest.approx(-0.1 - 0.01 - (2 + 0.0625 + 0.5 + 1) - 3.5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no .data. line"),
        (b"mmap lm \xff\xfe", "binary"),
        (FOREIGN[:150].encode(), "announces|is no"),
        (FOREIGN.replace("B A\n", "B C\n", 1).encode(), "'C' is missing"),
        (FOREIGN.replace("-0.3", "x").encode(), "'x'"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, cause):
    (path := tmp_path / "bad.arpa").write_bytes(content)
    with pytest.raises(BadInput, match=f"bad.arpa.*({cause})"):
        read_arpa(path)


def test_a_download_cut_short(tmp_path):
    (path := tmp_path / "bad.arpa.gz").write_bytes(gzip.compress(FOREIGN.encode())[:60])
    with pytest.raises(BadInput, match="ended"):
        read_arpa(path)
