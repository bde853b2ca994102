"""Systems as their owners would type them, and a simulation of them that shares no code with the library."""

import math

import numpy as np


def leaky_network(units, seed, norm=0.8, E=1):
    rng = np.random.default_rng(seed)
    W, W_in, b = rng.standard_normal((units, units)), rng.uniform(-1, 1, (units, E)), 0.1 * rng.standard_normal(units)
    W *= norm / np.linalg.norm(W, 2)
    step = lambda x, u: 0.7 * x + 0.3 * np.tanh(W @ x + W_in @ u + b)  # noqa: E731
    return {"step": step, "inputs": [(-1, 1)] * E, "x_init": np.zeros(units)}


def system(step, inputs, x_init, **options):
    return {"step": step, "inputs": inputs, "x_init": x_init, **options}


def tanks(x, u):
    return [u[0] - 0.5 * math.sqrt(x[0]), 0.5 * math.sqrt(x[0]) - 0.4 * math.sqrt(x[1])]


def narma_10(x, u):
    y, past = x[:10], x[10:]
    return np.r_[0.3 * y[0] + 0.05 * y[0] * y.sum() + 1.5 * past[8] * u[0] + 0.1, y[:9], u[0], past[:8]]


FORGETFUL = {
    "pendulum": system(lambda x, u: [x[1], -x[1] - np.sin(x[0]) + u], [(-0.5, 0.5)], [0, 0], dt=0.1),
    "Duffing": system(lambda x, u: [x[1], -0.6 * x[1] - x[0] - 0.5 * x[0] ** 3 + u], [(-0.3, 0.3)], [0, 0], dt=0.05),
    "NARMA-2": system(lambda x, u: [0.4 * x[0] + 0.4 * x[0] * x[1] + 0.6 * u**3 + 0.1, x[0]], [(0, 0.5)], [0, 0]),
    "two tanks": system(tanks, [(0.3, 0.6)], [0.8, 1.2], dt=0.5),
    "tanks, nearly empty": system(
        lambda x, u: x + 0.1 * (np.r_[u * 2, x[0] ** 0.5] - x**0.5), [(0.2, 0.6)], [0.5, 0.5]
    ),
    "non-normal": system(lambda x, u: [0.8 * x[0] + 5 * x[1], 0.7 * x[1] + u], [(-1, 1)], [0, 0]),
    "three tanh units": leaky_network(3, 0),
    "ten tanh units": leaky_network(10, 0),
    "two inputs": leaky_network(3, 4, E=2),
    "radiator, in kelvin": system(lambda x, u: (u - 2.8e-8 * (x**4 - 280.0**4)) / 900, (0, 200), 293, dt=10),
    "nonlinear output": system(
        lambda x, u: [0.9 * x[0] + 0.1 * u[0], 0.5 * x[1] + 0.3 * x[0]],
        [(0, 2)],
        [0, 0],
        output=lambda x: [np.tanh(x[1]) * x[0], x[0] ** 2],
    ),
}
REFUSED = {
    "van der Pol": system(lambda x, u: [x[1], (1 - x[0] ** 2) * x[1] - x[0] + u], [(-0.2, 0.2)], [0.5, 0], dt=0.05),
    "double well": system(lambda x, u: x - x**3 + u, [(-0.5, 0.5)], [0], dt=0.1),
    "Hénon": system(lambda x, u: [1 - 1.4 * x[0] ** 2 + x[1] + u, 0.3 * x[0]], [(-0.01, 0.01)], [0, 0]),
    "integrator": system(lambda x, u: x + 0.1 * u, [(-1, 1)], 0),
    "unstable": system(lambda x, u: 1.2 * x + u, [(-1, 1)], 0),
    "runaway": system(lambda x, u: x**2 + u, [(0, 0.3)], 0),
}


def true_outputs(model, u, x=None):
    """A differential equation gets four classical Runge-Kutta steps for each input."""

    def slope(x, u):
        return np.hstack(
            [np.ravel(part) for part in np.atleast_1d(np.array(model["step"](x, u), dtype=object))]
        ).astype(float)

    x, outputs = np.atleast_1d(np.array(model["x_init"] if x is None else x, dtype=float)), []
    for u_t in u:
        if "dt" in model:
            for h in [model["dt"] / 4] * 4:
                k = [slope(x, u_t)]
                for share in (0.5, 0.5, 1.0):
                    k.append(slope(x + share * h * k[-1], u_t))
                x = x + h / 6 * (k[0] + 2 * k[1] + 2 * k[2] + k[3])
        else:
            x = slope(x, u_t)
        outputs.append(np.atleast_1d(model.get("output", np.array)(x)))
    return np.array(outputs)


def hard_inputs(model, T):
    """Both constants, noise, and square waves of many periods."""
    low, high = np.atleast_2d(model["inputs"]).astype(float).T
    waves = [np.arange(T)[:, None] // half % 2 + 0 * low for half in (1, 3, 10, 31, 63)]
    shares = [np.zeros((T, len(low))), np.ones((T, len(low))), np.random.default_rng(1).random((T, len(low))), *waves]
    return np.clip(low + np.array(shares) * (high - low), low, high)


def require_guarantee(model, m, T):
    u = hard_inputs(model, T)
    y = np.array([true_outputs(model, each) for each in u])
    assert np.abs(m.run(u) - y).max() <= m.guarantee <= m.epsilon < np.abs(y).max() / 4
    at_worst = np.abs(m.run(m.worst_input, last=True) - true_outputs(model, m.worst_input)[-1]).max()
    assert abs(at_worst - m.error) < 1e-3 * m.guarantee
    return np.ptp(y, axis=(0, 1)).max()
