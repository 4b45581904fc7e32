"""Generates sequences with low-complexity regions, and the lowercase masks of a repeat finder."""

from random import Random

from sequence_generators import AMINO_ACIDS, BASES, mutate


def generate_low_complexity(random: Random, alphabet: str, segment_count: int) -> str:
    """Returns random letters interspersed with short tandem repeats and ambiguity codes."""
    ambiguous = "NNNNRY" if alphabet == BASES else "XXBZ*U"
    segments = []
    for _ in range(segment_count):
        segments.append("".join(random.choices(alphabet, k=random.randrange(1, 70))))
        unit = "".join(random.choices(alphabet, k=random.randrange(1, 5)))
        segments.append(mutate(random, unit * random.randrange(14), alphabet, 0.1))
        if random.random() < 0.3:
            segments.append(random.choice(ambiguous) * random.choice((1, 1, 2, 5)))
    return "".join(segments)


def generate_records(random: Random, is_protein: bool, count: int) -> list[tuple[str, str]]:
    """Returns low-complexity records with every layout of ID, and titles that need escaping."""
    titles = [
        "gi|12|ref|NM_000001.2| two  spaces ,comma.",
        'gnl|a&b|<tag> "quoted" &amp; text',
        "pdb|1ABC|A chain",
        "pat|US|123|4 patent",
        "sp|P12345|AB_HUMAN name",
        "gb|AB123456.1|",
        "4",
        *(f"s{index} title {index}" for index in range(count)),
    ]
    alphabet = AMINO_ACIDS if is_protein else BASES
    return [
        (title, generate_low_complexity(random, alphabet, random.randrange(1, 12)))
        for title in titles
    ]


def mask_intervals(random: Random, letters: str, max_length: int) -> str:
    """Returns `letters` with up to three intervals in lowercase."""
    for _ in range(random.randrange(4)):
        start = random.randrange(len(letters))
        end = start + random.randrange(max_length // 2, max_length)
        letters = letters[:start] + letters[start:end].lower() + letters[end:]
    return letters
