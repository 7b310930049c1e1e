"""Simple recurrent networks (Zuidema 1999): the step, training, curricula, coevolution and evolution."""
