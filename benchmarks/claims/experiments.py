"""One function for each claim. Its docstring is its help, and ends with the nets that it trains."""

from __future__ import annotations

from typing import Any, Callable, Iterator

from benchmarks.celeba import Run
from benchmarks.claims.bench import Bench
from benchmarks.claims.table import Comparison, Outcome
from facecaffe.training.deepid2.patches import choose_patches

Comparisons = Iterator[Comparison]

_DEEPID2_PAPER = "on LFW (Sun et al. 2014, unconfirmed)"
_MULTITASK_PAPER = "rank-1 on Multi-PIE (Yin and Liu 2018, unconfirmed)"
_PATCHES = choose_patches(4)
_DEEPID2_PCA = 180
_BALANCED_IMAGES = "3-10"  # The plain list has from 1 to 30 of a person.
_MEMBER_IMAGES = "1-15"  # No person has over 30 photos, so two lists have room for them all.
_MEMBER_SEEDS = 1000  # Members that started from the same weights would err alike.
# A sixth of the faces are turned beyond each edge.
_POSE: dict[str, Any] = {"tasks": "turn", "bins": "turn=-0.15,0.15", "mirror": "turn=negate"}


def center(bench: Bench) -> Comparisons:
    """Center loss against softmax: softmax, center."""
    yield Comparison(
        "Center loss against softmax",
        bench.outcome(_from_scratch(bench, "softmax")),
        bench.outcome(_from_scratch(bench, "center")),
        "97.37 to 99.28 on LFW (Wen et al. 2016)",
    )


def normface(bench: Bench) -> Comparisons:
    """NormFace fine-tuning: center, then center and normface from it, half as long."""
    yield from _fine_tuning(
        bench, "normface", "NormFace", "99.03 to 99.21 on LFW (Wang et al. 2017)"
    )


def triplet(bench: Bench) -> Comparisons:
    """Triplet fine-tuning: center, then center and triplet from it, half as long."""
    yield from _fine_tuning(bench, "triplet", "Triplet", "")


def _fine_tuning(bench: Bench, recipe: str, name: str, published: str) -> Comparisons:
    """More steps help by themselves, so the start is fine-tuned alike with its own loss too."""
    data, full_steps = bench.training_set()
    steps = full_steps // 2
    start = _from_scratch(bench, "center")
    weights = start.model.weights
    tuned = bench.train(recipe, data, steps, finetune=weights)
    sequel = bench.train("center", data, steps, finetune=weights)

    method = bench.outcome(tuned)._replace(steps=start.steps + tuned.steps)
    longer = bench.outcome(sequel)._replace(steps=start.steps + sequel.steps)
    title = f"{name} fine-tuning against its start"
    yield Comparison(title, bench.outcome(start), method, published)
    yield Comparison(f"{title}, trained on", longer, method)


def verification(bench: Bench) -> Comparisons:
    """DeepID2's verification loss against none: one patch with it, and one without."""
    without = _patch_net(bench, verification_weight=0)
    verifying = _patch_net(bench)
    title = "Verification loss against none"
    yield Comparison(
        f"{title}, by L2",
        _by_l2(bench, without),
        _by_l2(bench, verifying),
        f"86.43 to 94.95 {_DEEPID2_PAPER}",
    )
    yield Comparison(
        f"{title}, by Joint Bayesian",
        _by_bayes(bench, without),
        _by_bayes(bench, verifying),
        f"92.73 to 95.12 {_DEEPID2_PAPER}",
    )


def joint_bayesian(bench: Bench) -> Comparisons:
    """Joint Bayesian against L2: the two nets of verification."""
    nets = {"with": _patch_net(bench), "without": _patch_net(bench, verification_weight=0)}
    figures = {"with": "94.95 to 95.12", "without": "86.43 to 92.73"}
    for word, net in nets.items():
        title = f"Joint Bayesian against L2, {word} the verification loss"
        published = f"{figures[word]} {_DEEPID2_PAPER}"
        yield Comparison(title, _by_l2(bench, net), _by_bayes(bench, net), published)


def patches(bench: Bench) -> Comparisons:
    """More patches against fewer: verification's net, and four a quarter as long."""
    short = [_patch_net(bench, patch, shared_by=len(_PATCHES)) for patch in _PATCHES]
    fused = _by_bayes(bench, *short)
    whole = _patch_net(bench)
    yield Comparison(
        "Four patches against the first of them",
        _by_bayes(bench, short[0]),
        fused,
        f"95.43 to 97.75 {_DEEPID2_PAPER}",
    )
    yield Comparison("Four patches against one, trained longer", _by_bayes(bench, whole), fused)


def _patch_net(bench: Bench, patch: str = _PATCHES[0], shared_by: int = 1, **options: Any) -> Run:
    """Patches are cut from whole-size faces, as they are when features are extracted."""
    data, steps = bench.training_set(spare_fitting=True, full_size=True)
    return bench.train("deepid2", data, steps // shared_by, patch=patch, **options)


def _by_l2(bench: Bench, net: Run) -> Outcome:
    return bench.outcome(net, scorer="euclidean", pca="none")


def _by_bayes(bench: Bench, *nets: Run) -> Outcome:
    """As in the paper, it is fitted on people whom the nets have not seen."""
    unseen = [net.features(bench.celeba.fitting) for net in nets]
    return bench.outcome(*nets, scorer="joint-bayesian", pca=_DEEPID2_PCA, fit_on=unseen)


def balancing(bench: Bench) -> Comparisons:
    """Balancing against the plain long tail: one net each, on that list."""
    balanced = _on_long_tail(bench, no_jitter=True, balance=_BALANCED_IMAGES)
    yield Comparison(
        "Balancing against the plain long tail", _plain(bench), bench.outcome(balanced)
    )


def jitter(bench: Bench) -> Comparisons:
    """Jitter against the plain long tail: one net each, on that list."""
    jittered = _on_long_tail(bench, no_balance=True, jitter=True)
    yield Comparison("Jitter against the plain long tail", _plain(bench), bench.outcome(jittered))


def ensemble(bench: Bench) -> Comparisons:
    """EasyEnsemble against the plain long tail: the plain net, and two half as long."""
    members = []
    for member in (1, 2):
        options = {"member": member, "seed": bench.seed + member * _MEMBER_SEEDS}
        net = _on_long_tail(bench, shared_by=2, no_jitter=True, balance=_MEMBER_IMAGES, **options)
        members.append(net)
    fused = bench.outcome(*members)
    yield Comparison("EasyEnsemble against its first member", bench.outcome(members[0]), fused)
    yield Comparison("EasyEnsemble against the plain long tail", _plain(bench), fused)


def _on_long_tail(bench: Bench, shared_by: int = 1, **options: Any) -> Run:
    data, steps = bench.training_set(long_tail=True)
    return bench.train("softmax", data, steps // shared_by, **options)


def _plain(bench: Bench) -> Outcome:
    return bench.outcome(_on_long_tail(bench, no_balance=True, no_jitter=True))


def mirror(bench: Bench) -> Comparisons:
    """Mirror fusion against the image alone, without PCA: center."""
    net = _from_scratch(bench, "center")
    alone = bench.outcome(net, fusion="original", pca="none")
    for fusion, figure in (("concat", "98.53"), ("add", "98.63"), ("max", "98.67")):
        yield Comparison(
            f"Mirror fusion by `{fusion}` against none",
            alone,
            bench.outcome(net, fusion=fusion, pca="none"),
            f"98.50 to {figure} on LFW (NormFace's repository)",
        )


def pca(bench: Bench) -> Comparisons:
    """PCA, with its size chosen in the training folds, against none: center."""
    net = _from_scratch(bench, "center")
    yield Comparison(
        "PCA against none",
        bench.outcome(net, pca="none"),
        bench.outcome(net, pca="auto"),
        "98.53 to 98.92 on LFW (NormFace's repository)",
    )


def multitask(bench: Bench) -> Comparisons:
    """Pose as a side task against identity alone, on CFP: softmax, multitask."""
    net = _from_scratch(bench, "multitask", labels=bench.celeba.labels, **_POSE)
    title = "Multi-task against single-task, on CFP"
    published = f"75.67 to 79.35 {_MULTITASK_PAPER}"
    yield Comparison(title, _single_task(bench), bench.outcome(net, trial=bench.cfp), published)


def pose_directed(bench: Bench) -> Comparisons:
    """The pose-directed net against identity alone, on CFP: softmax, pose_directed."""
    net = _from_scratch(bench, "pose_directed", labels=bench.celeba.labels, **_POSE)
    single = _single_task(bench)
    title = "Pose-directed against single-task, on CFP"
    yield Comparison(f"{title}, by the cosine", single, bench.outcome(net, trial=bench.cfp))
    routed = bench.outcome(net, trial=bench.cfp, scorer="routing", pca="none")
    yield Comparison(f"{title}, by routing", single, routed, f"75.67 to 79.55 {_MULTITASK_PAPER}")


def _single_task(bench: Bench) -> Outcome:
    return bench.outcome(_from_scratch(bench, "softmax"), trial=bench.cfp)


def _from_scratch(bench: Bench, recipe: str, **options: Any) -> Run:
    data, steps = bench.training_set()
    return bench.train(recipe, data, steps, **options)


CLAIMS: dict[str, Callable[[Bench], Comparisons]] = {
    claim.__name__: claim
    for claim in (
        center,
        normface,
        triplet,
        verification,
        joint_bayesian,
        patches,
        balancing,
        jitter,
        ensemble,
        mirror,
        pca,
        multitask,
        pose_directed,
    )
}
