"""Published figures on the test split of Colors in Context, in percent."""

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
