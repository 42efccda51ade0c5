"""Published figures, in percent. Unless said otherwise, they are of Colors in Context's test."""

# Cheung and Emerson (2024), Tables 1, 4 and 5: (model, disagreements) to each agent's mean and
# standard error over ten dyads.
ACCURACY = {
    ("base", "s-s"): {"l0": (87.65, 0.05), "l2": (88.03, 0.04)},
    ("base", "l-s"): {"l0": (86.29, 0.04), "l2": (86.74, 0.05)},
    ("base", "l-l"): {"l0": (84.97, 0.04), "l2": (85.16, 0.04)},
    ("base", "drop"): {"l0": (87.98, 0.04), "l2": (88.27, 0.04)},
    ("base_clamped", "s-s"): {"l0": (87.51, 0.05), "l2": (87.94, 0.04)},
    ("pure_indep", "s-s"): {"l0": (76.06, 0.07), "l2": (76.98, 0.12)},
    ("pure_max", "s-s"): {"l0": (75.84, 0.08), "l2": (76.85, 0.11)},
    ("applied_indep", "s-s"): {"l0": (87.65, 0.03), "l2": (87.96, 0.05)},
    ("applied_indep", "l-s"): {"l0": (86.32, 0.04), "l2": (86.70, 0.05)},
    ("applied_indep", "l-l"): {"l0": (85.02, 0.04), "l2": (85.14, 0.04)},
    ("applied_indep", "drop"): {"l0": (87.85, 0.04), "l2": (88.18, 0.06)},
    ("applied_max", "s-s"): {"l0": (87.58, 0.04), "l2": (88.05, 0.06)},
    ("applied_max", "l-s"): {"l0": (86.15, 0.06), "l2": (86.66, 0.07)},
    ("applied_max", "l-l"): {"l0": (84.90, 0.05), "l2": (85.11, 0.05)},
    ("applied_max", "drop"): {"l0": (87.88, 0.04), "l2": (88.20, 0.05)},
}

# Their Table 2: L2 by condition.
L2_BY_CONDITION = {
    ("pure_indep", "s-s"): {"far": 93.00, "split": 75.04, "close": 62.76},
    ("applied_indep", "s-s"): {"far": 96.25, "split": 87.76, "close": 79.78},
}

BEST = ("base", "drop")

# Their Table 3: targets whose marginal is below 0.01, and above 0.99.
EXTREME_MARGINALS = {
    "base_clamped": (94.05, 3.98),
    "pure_indep": (5.61, 89.22),
    "applied_indep": (56.93, 7.91),
}

# Their Section 4: positive scores, before any clamping. Base's is given as "over 36%".
POSITIVE_SCORES = {"base": 36.0, "base_clamped": 3.1}

# Their Figure 2: rows are "red" and "pink", and columns the deeper red and the paler.
WORKED_EXAMPLE = {
    "L0": ((0.5, 0.5), (0, 1)),
    "S1": ((1, 0.33), (0, 0.67)),
    "L2": ((0.75, 0.25), (0, 1)),
}

# McDowell and Goodman (2019), on their color grids: trained literally, and through RSA.
GRIDS_ACCURACY = {"dev": (57.14, 63.29), "test": (54.43, 62.00)}

# Monroe, Hawkins, Goodman and Potts (2017), on dev as well.
MONROE_ACCURACY = {
    "dev": {"l0": 83.30, "l1": 80.51, "l2": 83.95, "la": 84.72, "lb": 83.98, "le": 84.84},
    "test": {"l0": 85.08, "le": 86.98},
}
MONROE_PERPLEXITY = {"dev": {"l0": 1.73, "le": 1.45}, "test": {"l0": 1.62, "le": 1.39}}
