"""The run that both sides of the overhead benchmark sweep."""


def tiny(seed: int, slope: float = 1.0) -> dict[str, float]:
    return {"height": slope * seed, "odd": seed % 2 == 1}
