"""More members of a family that is known only through a list."""

import numpy as np

from ..systems.sinusoids import SinusoidSystem, sinusoid_systems
from ..systems.system import System


def relatives(targets: list[System], draws: int, rng: np.random.Generator) -> list[System]:
    """Sums of sinusoids with the amplitudes, the two kinds of frequency and the phases of four different targets.

    If a family lets those vary independently, these are members too, and hold rare hard cases that the list
    lacks. Any whose M, L or P exceeds all the targets' is dropped. Other kinds of target have no relatives.
    """
    parents = [g for g in targets if isinstance(g, SinusoidSystem)]
    if len(parents) < len(targets) or len({g.H for g in parents}) > 1:
        return []
    domain, limits = parents[0].domain, np.max([(g.M, g.L, g.P) for g in parents], axis=0)
    picks = rng.integers(len(parents), size=(4, draws))
    omega = np.array([g.frequencies for g in parents])
    frequencies = np.concatenate([omega[picks[0], :, : domain.D], omega[picks[1], :, domain.D :]], axis=2)
    amplitudes, phases = np.array([g.amplitudes for g in parents]), np.array([g.phases for g in parents])
    children = sinusoid_systems(domain, amplitudes[picks[2]], frequencies, phases[picks[3]])
    M, L, P = limits * (1 + 1e-9)
    return [g for g in children if g.M <= M and g.L <= L and g.P <= P]
