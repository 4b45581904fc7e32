#!/usr/bin/env python3
"""Fit the predictions of engine/protein/cutoff_model.h, and validate them on other queries.

sample_hits searches sprot with the default options, and records what each stage saw of each sampled
hit. Each prediction is a quantile regression: the value that all but a small fraction of the hits
with a given final score reach. The seed filters are fitted in the order in which they run, each on
the seeds that pass the earlier ones. The script prints the fraction of hits below each prediction,
and writes engine/protein/fitted_cutoffs.h. It requires NumPy. Samples are cached in
DIRECTORY/samples.
"""

import itertools
import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import harness
import numpy as np
from numpy.typing import NDArray
from support import fasta

Array: TypeAlias = NDArray[np.float64]
Hit = dict[str, Any]
HEADER = harness.ROOT / "engine/protein/fitted_cutoffs.h"

# Program, query file, and the slice of it.
TRAINING = [
    ("blastp", "prot500.faa", slice(0, None, 2)),
    ("blastp", "proteome.faa", slice(40, None, 110)),
    ("blastx", "est1168.fna", slice(0, None, 3)),
    ("blastx", "reads1m.fna", slice(500_000, 502_500)),
    ("blastx", "mixed_reads.fna", slice(0, 2000)),
]
VALIDATION = [
    ("blastp", "pylori.faa", slice(None)),
    ("blastp", "trembl.faa", slice(1, None, 100)),
    ("blastx", "trinity.fna", slice(0, None, 2)),
    ("blastx", "reads1m.fna", slice(900_000, 901_000)),
    ("blastx", "human_reads.fna", slice(0, 1500)),
]

# The fraction of the hits exactly at a cutoff that each stage may lose. Hits above it fare better.
FILTER_LOSSES = {
    "word_rarity": 0.003,
    "ungapped_score": 0.0015,
    "coarse_score": 0.0005,
    "narrow_score": 0.0003,
    "wide_score": 0.0003,
}
ESTIMATE_LOSS = 0.002
CHAIN_LOSS = 0.0006
SATURATED_SCORES = (np.inf, 127, 255, 255, 255)


def sample_hits(program: str, queries: str, selection: slice, sampler: Path) -> list[Hit]:
    path = Path("samples", f"{queries}.{selection.start or 0}.jsonl")
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        fasta.write_fasta(Path("sample.fa"), list(fasta.read_fasta(Path(queries)))[selection])
        options = ["-query", "sample.fa", "-db", harness.build_sprot_database(1)]
        path.write_bytes(subprocess.check_output([str(sampler), program, *options]))
    return [json.loads(line) for line in path.read_text().splitlines()]


@dataclass(frozen=True)
class Regression:
    """Predicts `values` from `features`. A prediction is clipped to the range of a value."""

    features: Array
    values: Array
    low: float = -np.inf
    high: Array | float = np.inf

    def predict(self, coefficients: Array) -> Array:
        return np.asarray(np.clip(self.features @ coefficients, self.low, self.high))

    def compute_loss_fraction(self, coefficients: Array) -> float:
        return float(np.mean(self.values < self.predict(coefficients)))

    def fit(self, quantile: float) -> Array:
        """Minimizes the pinball loss by pattern search from the least-squares fit."""

        def compute_loss(coefficients: Array) -> float:
            residuals = self.values - self.predict(coefficients)
            return float(np.sum(np.maximum(quantile * residuals, (quantile - 1) * residuals)))

        # The search directions change the predictions independently of each other.
        _, singular_values, directions = np.linalg.svd(self.features, full_matrices=False)
        is_used = singular_values > 1e-9 * singular_values[0]
        basis = directions[is_used] / singular_values[is_used, None] * np.sqrt(len(self.values))
        signs = np.array(list(itertools.product((-1, 0, 1), repeat=len(basis))))
        is_in_range = self.values > self.low
        best: Array = np.linalg.lstsq(
            self.features[is_in_range], self.values[is_in_range], rcond=None
        )[0]
        step = float(np.std(self.values))
        while step > 1e-4:
            candidate = min((best + step * move for move in signs @ basis), key=compute_loss)
            if compute_loss(candidate) < compute_loss(best) * (1 - 1e-7):
                best = candidate
            else:
                step /= 2
        return best


class FilterCascade:
    """The seeds of each hit that have passed the filters so far."""

    def __init__(self, hits: list[Hit]) -> None:
        hits = [hit for hit in hits if hit.get("seeds")]
        self.features = np.array([hit["filter_features"] for hit in hits])
        self.triggers = np.array([hit["trigger"] for hit in hits])
        self.owners = np.array([i for i, hit in enumerate(hits) for _ in hit["seeds"]])
        self.seeds = np.array([seed for hit in hits for seed in hit["seeds"]], dtype=float)

    def get_seed_values(self, stage: int) -> Array:
        scores = self.seeds[:, stage]
        return np.log(np.maximum(scores, 1) / self.triggers[self.owners]) if stage else scores

    def create_regression(self, stage: int) -> Regression:
        best = np.full(len(self.features), -np.inf)
        np.maximum.at(best, self.owners, self.get_seed_values(stage))
        is_left = np.isfinite(best)
        saturated = SATURATED_SCORES[stage] / self.triggers[is_left]
        high = np.log(saturated) - 1e-9 if stage else float(best.max())
        return Regression(self.features[is_left], best[is_left], high=high)

    def apply_filter(self, stage: int, coefficients: Array) -> None:
        values = self.get_seed_values(stage)
        is_saturated = self.seeds[:, stage] >= (SATURATED_SCORES[stage] if stage else values.max())
        passes = is_saturated | (values >= (self.features @ coefficients)[self.owners])
        self.owners, self.seeds = self.owners[passes], self.seeds[passes]


def create_estimate_regression(hits: list[Hit]) -> Regression:
    """Scales each hit by its length, or the few longest would determine the fit."""
    features = np.array([hit["estimate_features"] for hit in hits])
    scales = features[:, 3]
    return Regression(features / scales[:, None], [hit["estimate"] for hit in hits] / scales, low=0)


def create_chain_regression(hits: list[Hit]) -> Regression:
    """Predicts the final score from the chain score. Negation makes the quantile an upper one."""
    ratios = np.array([hit["trigger"] / hit["chain"] for hit in hits])
    features = np.stack([ratios, np.ones_like(ratios), np.sqrt(ratios), 0 * ratios], axis=1)
    return Regression(-features, -np.array([hit["score"] / hit["chain"] for hit in hits]))


def fit_all(training: list[Hit], validation: list[Hit]) -> dict[str, Array]:
    fits, rows = {}, []

    def fit_stage(name: str, loss: float, trained: Regression, validated: Regression) -> None:
        fits[name] = trained.fit(loss)
        fractions = (r.compute_loss_fraction(fits[name]) for r in (trained, validated))
        rows.append([name, *(f"{100 * fraction:.2f}" for fraction in fractions)])

    cascades = FilterCascade(training), FilterCascade(validation)
    for stage, (name, loss) in enumerate(FILTER_LOSSES.items()):
        fit_stage(name, loss, *(cascade.create_regression(stage) for cascade in cascades))
        for cascade in cascades:
            cascade.apply_filter(stage, fits[name])
    others: list[tuple[str, float, Callable[[list[Hit]], Regression]]] = [
        ("estimate", ESTIMATE_LOSS, create_estimate_regression),
        ("final_score", CHAIN_LOSS, create_chain_regression),
    ]
    for name, loss, create_regression in others:
        fit_stage(name, loss, create_regression(training), create_regression(validation))
    header = [f"{len(training):,} training hits, %", f"{len(validation):,} validation hits, %"]
    harness.print_table(["Beyond the prediction", *header], rows)
    return fits


def write_header(fits_by_class: dict[str, dict[str, Array]]) -> None:
    lines = [
        "/* Generated by bench/fit_cutoffs.py; cutoff_model.h defines the features. */",
        "#pragma once",
        "",
        '#include "engine/protein/cutoff_model.h"',
    ]
    for context_class, fits in fits_by_class.items():
        lines += ["", f"static const sb_cutoff_fits {context_class}_CONTEXT_FITS = {{"]
        for name, coefficients in fits.items():
            terms = ", ".join(f"{round(term, 4) + 0:g}" for term in coefficients)
            lines.append(f"    .{name} = {{{{{terms}}}}},")
        lines.append("};")
    HEADER.write_text("\n".join(lines) + "\n")


def main() -> None:
    harness.enter_directory(harness.make_parser(__doc__).parse_args().directory)
    sampler = harness.EXECUTABLE.parent / "bench/sample_hits"
    training, validation = (
        [hit for source in sources for hit in sample_hits(*source, sampler)]
        for sources in (TRAINING, VALIDATION)
    )
    fits_by_class = {}
    for is_short, context_class in enumerate(("LONG", "SHORT")):
        print(f"{context_class.capitalize()} contexts\n")
        fits_by_class[context_class] = fit_all(
            *([h for h in hits if h["is_short"] == is_short] for hits in (training, validation))
        )
    write_header(fits_by_class)


if __name__ == "__main__":
    main()
