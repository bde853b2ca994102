"""The paper's formulas in plain NumPy, and random objects to try them on."""

import numpy as np
from hypothesis import strategies as st
from scipy.special import expit, ndtr

import reservoir_universality as ru

seeds = st.integers(0, 2**31)
domains = st.builds(
    ru.Domain,
    D=st.integers(1, 2),
    E=st.integers(0, 2),
    S=st.sampled_from([0.7, 1.0, 2.5]),
    I=st.sampled_from([0.3, 1.0]),
    p=st.sampled_from([1.0, 1.5, 2.0, 3.0, np.inf]),
)


class Arctan(ru.Sigmoid):
    """A reader's own sigmoid, with tails too heavy ever to count as flat."""

    lipschitz, curvature = 1 / np.pi, 0.21

    @staticmethod
    def value(z):
        return 0.5 + np.arctan(z) / np.pi

    @staticmethod
    def slope(z):
        return 1 / (np.pi * (1 + z * z))


class Sudden(ru.Sigmoid):
    """One that is steep of itself."""

    lipschitz, curvature = 500.0, 3.9e5

    @staticmethod
    def value(z):
        return (1 + np.tanh(1000 * z)) / 2

    @staticmethod
    def slope(z):
        return 500 * (1 - np.tanh(1000 * z) ** 2)


IN_NUMPY = {ru.ReLU: lambda z: np.maximum(z, 0), ru.Logistic: expit, ru.NormalCDF: ndtr, Arctan: Arctan.value}
SIGMOIDS = [ru.Logistic(3.0), ru.Logistic(300.0), ru.NormalCDF(3.0), ru.NormalCDF(300.0), Arctan(30.0)]
activations = st.just(ru.ReLU()) | st.sampled_from(SIGMOIDS)
TARGET_KINDS = ["sinusoids", "linear", "gaussians"]


def formula(f, x, u):
    z = np.concatenate([x, u], axis=-1)
    if isinstance(f, ru.SinusoidSystem):
        return np.sin(z @ f.frequencies.T + f.phases) @ f.amplitudes.T
    if isinstance(f, ru.GaussianSystem):
        return np.exp(-((z[..., None, :] - f.centres) ** 2).sum(-1) / (2 * f.widths**2)) @ f.amplitudes.T
    if isinstance(f, ru.LinearSystem):
        return z @ f.W.T + f.e
    hidden = x @ f.B.T + u @ f.C.T + f.d
    return IN_NUMPY[type(f.activation)](hidden) @ f.A.T + f.e


def iterate(f, u, x=0.0):
    x, states = np.broadcast_to(x, (len(u), f.D)), []
    for t in range(u.shape[1]):
        states.append(x := formula(f, x, u[:, t]))
    return np.stack(states, axis=1)


def p_norm(vectors, p):
    return np.linalg.norm(vectors, p, axis=-1) if vectors.shape[-1] else np.zeros(vectors.shape[:-1])


def points(domain, rng, n=1500):
    return [np.vstack(pair) for pair in zip(domain.sample(n, rng), domain.sample(n, rng, surface=True), strict=True)]


def network(D, E, H, rng, activation=None):
    normal = rng.standard_normal
    return ru.Network(normal((D, H)) / H, normal((H, D)) / D, normal((H, E)), normal(H), normal(D), activation)


def target(kind, domain, rng):
    normal, D, Q = rng.standard_normal, domain.D, domain.Q
    if kind == "sinusoids":
        return ru.SinusoidSystem(domain, normal((D, 3)) / 4, normal((3, Q)) * 2, normal(3) * 4)
    if kind == "linear":
        return ru.LinearSystem(domain, normal((D, D)) / 3, normal((D, domain.E)) / 3, normal(D) / 9)
    return ru.GaussianSystem(domain, normal((D, 2)) / 3, normal((2, Q)) / 2, rng.uniform(0.3, 1, 2))
