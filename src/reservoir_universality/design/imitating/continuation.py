"""Continue a fit beyond the unit ball, so that it meets A2-3 on a larger one."""

from dataclasses import replace

import numpy as np

from ...measure.constants import certified_P
from ...systems.domain import norm
from ...systems.sinusoids import Sinusoids, SinusoidSystem
from ...systems.targets import SLOW
from ...theory.extension import FittedSystem

_SPEEDS = np.pi / 3 * np.arange(1, 9)
_SHARES = (0.0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1.0)


def in_larger_ball(g: SinusoidSystem, residual: float) -> FittedSystem:
    """g must begin with the slow terms of its linear part, one for each state. The residual stays where it was.

    Only the linear part is unbounded. A share of it goes to sinusoids that equal it on the unit ball, and turn back
    beyond. With all of it gone, a large enough ball serves. M grows with share and radius, so both are kept low.
    """
    t, heights = np.cos(np.linspace(0, np.pi, 200)), SLOW * g.amplitudes[:, : g.D]
    waves = np.vstack([np.sin(np.outer(t, _SPEEDS)), 1e-7 * np.diag(_SPEEDS**2)])
    line = np.linalg.lstsq(waves, np.r_[t, 0 * _SPEEDS])[0]
    miss = np.abs(np.sin(np.outer(t := np.linspace(0, 1, 10_001), _SPEEDS)) @ line - t).max() * np.linalg.norm(heights)
    frequencies = np.vstack([g.frequencies, np.kron(_SPEEDS[:, None], g.frequencies[: g.D] / SLOW)])
    phases = np.r_[g.phases, np.zeros(len(_SPEEDS) * g.D)]

    def with_share(share: float) -> Sinusoids:
        A = np.hstack([g.amplitudes[:, : g.D] * (1 - share), g.amplitudes[:, g.D :], np.kron(line, share * heights)])
        return Sinusoids(A[:, used := A.any(axis=0)], frequencies[used], phases[used])

    domain = g.domain
    while True:
        domain = replace(domain, S=1.2 * domain.S)
        edge = np.hstack(domain.sample(1000, 0, surface=True))
        share = next((share for share in _SHARES if norm(with_share(share)(edge), 2).max() < 0.99 * domain.S), None)
        if share is not None and certified_P(SinusoidSystem(domain, *with_share(share))) < 0.999 * domain.S:
            return FittedSystem(domain, *with_share(share), residual + share * miss)
