"""The method in plain Python, straight from docs/method.md, to check the kernel against."""

import math
from collections import Counter, defaultdict
from itertools import pairwise

NEGATIONS = {"no", "not", "never", "cannot", "cant", "dont", "wont", "didnt", "isnt", "doesnt"}
NEGATIONS |= {"wasnt", "aint", "without"}


def features(words, tokenizer, pairs, pieces, presence):
    """Of a text that is lower-case words between single spaces."""
    found = Counter()
    for at, word in enumerate(words):
        before = words[max(at - 3, 0) : at]
        negated = tokenizer == "tweets" and any(w in NEGATIONS for w in before)
        found["n" + word if negated else "w" + word] += 1
        if pieces and len(word) >= 3:
            found.update("c" + f" {word} "[start : start + 4] for start in range(len(word) - 1))
    if pairs and words:
        found.update(f"p{a} {b}" for a, b in pairwise(["<s>", *words, "</s>"]))
    return Counter(set(found)) if presence else found


class Oracle:
    def __init__(self, recipe):
        self.recipe, self.examples = recipe, Counter()
        self.counts = defaultdict(Counter)

    def features(self, words):
        r = self.recipe
        return features(words, r.tokenizer, r.pairs, r.pieces, r.presence)

    def learn(self, words, label):
        self.examples[label] += 1
        for feature, count in self.features(words).items():
            self.counts[feature][label] += count

    def total(self, label):
        return sum(counts[label] for counts in self.counts.values())

    def log_p(self, feature, label):
        alpha, total = self.recipe.alpha, self.total(label)
        if self.recipe.smoothing == "proportional":
            alpha *= len(self.examples) * total / sum(map(self.total, self.examples))
        count = self.counts.get(feature, Counter())[label]
        return math.log((count + alpha) / (total + alpha * len(self.counts)))

    def log_prior(self, label):
        power = {"learned": 1, "softened": 0.5, "uniform": 0}[self.recipe.priors]
        return math.log(
            self.examples[label] ** power / sum(n**power for n in self.examples.values())
        )

    def scored(self, words):
        keep_all = self.recipe.unknown == "score"
        return {f: n for f, n in self.features(words).items() if keep_all or f in self.counts}

    def joint(self, words):
        return {
            c: self.log_prior(c) + sum(n * self.log_p(f, c) for f, n in self.scored(words).items())
            for c in self.examples
        }

    def calibrated(self, words):
        """Before the first fit: the usual scales, and no bias or slope."""
        scales, scored = {"w": 2.0, "n": 2.0, "p": 1.5, "c": 0.7}, self.scored(words)
        scores = {c: self.log_prior(c) for c in self.examples}
        everything = sum(map(self.total, self.examples))
        for feature, count in scored.items():
            logs = {c: self.log_p(feature, c) for c in scores}
            mean = sum(logs[c] * self.total(c) / everything for c in scores)
            weight = math.sqrt(max(max(logs.values()) - mean, 0)) * scales[feature[0]]
            for c in scores:
                scores[c] += count * weight * logs[c] / math.sqrt(sum(scored.values()) + 1)
        return softmax(scores)


def softmax(scores):
    odds = {label: math.exp(score - max(scores.values())) for label, score in scores.items()}
    return {label: value / sum(odds.values()) for label, value in odds.items()}
