"""Seeded queries and subjects: ranges of the sample sequences, perturbed into edge cases."""

import functools
from random import Random

from samples import read_sequences
from sequence_generators import (
    AMINO_ACIDS,
    BASES,
    back_translate,
    generate_random_letters,
    mutate,
    reverse_complement,
)

AMBIGUITY_CODES = {AMINO_ACIDS: "UOJBZX*", BASES: "NNNRYKMSWBDHV"}
SHAPES = ["unchanged"] * 4 + ["short", "repeat", "biased", "palindrome", "ambiguous", "split"]


@functools.cache
def get_kmers(protein: str) -> set[str]:
    return {protein[i : i + 5] for i in range(len(protein) - 4)}


@functools.cache
def find_family(protein: str) -> list[str]:
    """Returns `protein` and the sample's proteins that share at least four 5-mers with it."""
    kmers = get_kmers(protein)
    return [protein] + [
        p for p in read_sequences("swissprot.faa") if len(kmers & get_kmers(p)) >= 4
    ]


def choose_substring(random: Random, letters: str, min_length: int, max_length: int) -> str:
    length = random.randint(min_length, max_length)
    start = random.randint(0, max(0, len(letters) - length))
    return letters[start : start + length]


def insert_ambiguities(random: Random, letters: str, alphabet: str) -> str:
    """Replaces 2% of `letters` with ambiguity codes, and inserts one run of N or X."""
    codes = AMBIGUITY_CODES[alphabet]
    letters = "".join(random.choice(codes) if random.random() < 0.02 else x for x in letters)
    offset = random.randint(1, len(letters))
    return (
        letters[:offset]
        + generate_random_letters(random, "N" if alphabet == BASES else "X", 12)
        + letters[offset:]
    )


def perturb(random: Random, letters: str, alphabet: str, shape: str) -> str:
    offset = random.randint(0, len(letters))
    if shape == "short":
        return choose_substring(random, letters, 1, 40)
    if shape == "repeat":
        copies = choose_substring(random, letters, 1, 40) * random.randint(3, 12)
        return letters[:offset] + mutate(random, copies, alphabet, 0.05) + letters[offset:]
    if shape == "biased":
        return (
            letters[:offset]
            + generate_random_letters(random, choose_substring(random, letters, 2, 5), 70)
            + letters[offset:]
        )
    if shape == "palindrome":
        half = letters[: len(letters) // 2 + 1]
        return half + (reverse_complement(half) if alphabet == BASES else half[::-1])
    return letters


def generate_homolog(random: Random, letters: str, alphabet: str, shape: str) -> str:
    rates = [0, 0.01, 0.03, 0.1, 0.2, 0.35] if alphabet == BASES else [0, 0.03, 0.2, 0.4, 0.6, 0.7]
    if random.random() < 0.3:
        letters = choose_substring(random, letters, len(letters) // 3 + 1, len(letters))
    if shape == "split":
        first, second = sorted(random.randint(0, len(letters)) for _ in range(2))
        parts = [letters[:first], letters[first:second], letters[second:]]
        if random.random() < 0.3:
            random.shuffle(parts)
        letters = generate_random_letters(random, alphabet, 60).join(parts)
    letters = mutate(random, letters, alphabet, random.choice(rates))
    if random.random() < 0.7:
        letters = (
            generate_random_letters(random, alphabet, 40)
            + letters
            + generate_random_letters(random, alphabet, 40)
        )
    return letters


def convert_to_input(
    random: Random, letters: str, alphabet: str, is_nucleotide: bool, shape: str
) -> str:
    """Converts `letters` to a search input. DNA is on either strand and may have frameshifts."""
    if is_nucleotide and alphabet == AMINO_ACIDS:
        gene = mutate(random, back_translate(random, letters), BASES, random.choice([0, 0, 0.02]))
        letters, alphabet = (
            generate_random_letters(random, BASES, 50)
            + gene
            + generate_random_letters(random, BASES, 50),
            BASES,
        )
    if shape == "ambiguous":
        letters = insert_ambiguities(random, letters, alphabet)
    return reverse_complement(letters) if is_nucleotide and random.random() < 0.5 else letters


def generate_search_inputs(random: Random, program: str, shape: str) -> tuple[list[str], list[str]]:
    """Returns 1 to 3 queries, and subjects: real and generated homologs, and unrelated ones."""
    alphabet = BASES if program == "blastn" else AMINO_ACIDS
    pool = read_sequences("ests.fna") if alphabet == BASES else read_sequences("swissprot.faa")
    queries, subjects = [], [choose_substring(random, s, 1, 400) for s in random.sample(pool, 4)]
    for _ in range(random.randint(1, 3)):
        family = [random.choice(pool)]
        if alphabet == AMINO_ACIDS and random.random() < 0.5:
            family = find_family(random.choice(read_sequences("proteins.faa")))
        query = choose_substring(
            random, random.choice(family), 40, 600 if alphabet == BASES else 260
        )
        queries.append(perturb(random, query, alphabet, shape))
        subjects += [generate_homolog(random, queries[-1], alphabet, shape) for _ in range(4)]
        subjects += [s[:500] for s in random.sample(family[1:], min(4, len(family) - 1))]
    subjects.append(random.choice(subjects))
    random.shuffle(subjects)
    is_nucleotide = program not in ("blastp", "tblastn"), program not in ("blastp", "blastx")
    return (
        [convert_to_input(random, q, alphabet, is_nucleotide[0], shape) for q in queries],
        [convert_to_input(random, s, alphabet, is_nucleotide[1], shape) for s in subjects],
    )
