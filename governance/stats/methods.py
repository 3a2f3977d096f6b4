"""Each interval's method in words, for the record. A method that changes gets a new key."""

_FOR_ROWS = {
    "clopper_pearson": "Exact binomial (Clopper–Pearson) interval.",
    "weighted_clopper_pearson": (
        "Clopper–Pearson interval on effective counts (Kish), which allows for unequal weights or amounts."
    ),
    "delong_beta_floored": (
        "Beta interval with DeLong's variance. Each end allows for one more event: "
        "below, one that is ranked no better than at random."
    ),
    "influence_beta": (
        "Beta interval with the variance of the influence function. "
        "Each end allows for one more event, ranked last or first."
    ),
    "gamma": "Gamma interval for a skewed sum, which allows for one more large term (after Fay and Feuer).",
    "gamma_ratio": "Gamma interval for events over their expectation. With small scores it is exact Poisson.",
    "gamma_exposure": (
        "Gamma interval for the events' exposure over its expectation. "
        "The upper end allows for one more event among the large exposures."
    ),
    "gamma_difference": (
        "Gamma intervals for gains and for costs, each allowing for one more large term, combined by MOVER. "
        "It covers chance in both the number of events and their amounts."
    ),
    "gamma_paired": (
        "Gamma intervals for what one model gains and loses against the other, combined by MOVER. "
        "Each allows for one more event of the size that a typical unit of money belongs to."
    ),
    "ks_cut": (
        "Exact intervals at the best cut, combined. The lower end is stricter, because that cut was chosen, "
        "or else the Dvoretzky–Kiefer–Wolfowitz bound."
    ),
    "cut_joint": "The exact interval of recall, over the cuts that chance in the constraint leaves open.",
    "cut_paired": (
        "Gamma intervals for the events that only one model catches, combined by MOVER "
        "with how far chance could move each model's cut."
    ),
    "daily_quantile": (
        "Gamma interval for the same quantile of the days in another period as long. "
        "It allows for the spread between days, and for chance in one day's count."
    ),
    "daily_share": "Clopper–Pearson interval, widened to allow for the spread between days.",
    "chain_ladder": (
        "The interval on the labels so far, combined by MOVER with that of the share of events that is due, "
        "which the delay curve gives."
    ),
    "ece_bound": "Noise only inflates ECE, so the lower end removes the most that noise is likely to add.",
    "wald": "Normal interval from the larger of the logistic regression's own and robust standard errors.",
    "wald_slope": (
        "Normal interval from the larger of the logistic regression's own and robust standard errors. "
        "It allows for one more event with a typical non-event's score."
    ),
    "delong_gamma": (
        "Normal interval with DeLong's variance for two models on the same rows. An end reaches further "
        "if the gamma interval of the events that one model ranks worse does."
    ),
    "influence_paired": "Normal interval from the paired difference of influence functions.",
    "mover": "The two sides' own intervals, combined by the method of variance estimates recovery (MOVER).",
    "mover_gamma": "The two groups' gamma intervals, combined by MOVER.",
    "forecast": (
        "Interval for the value that the labels will give. It allows for chance in them and in the "
        "reference's, but not for a change in how like rows turn out."
    ),
    "bootstrap": (
        "Bootstrap interval. Each end allows for one more wrongly scored case, "
        "and is no nearer than the percentile interval's."
    ),
    "delta": "Normal interval with the delta method's variance.",
    "psi_delta": (
        "Normal interval for the square root of PSI, with the delta method's variance, "
        "less the inflation that noise causes."
    ),
}
CLUSTERED = {name: f"clustered_{name}" for name in _FOR_ROWS}
"""Each method's key when it allows for clusters."""

METHODS = {
    **_FOR_ROWS,
    **{CLUSTERED[name]: f"{text} Clusters, not rows, are independent." for name, text in _FOR_ROWS.items()},
    "outcome_bounds": (
        "Bounds over every outcome that the declined rows could have had. "
        "The interval runs from the lowest end of any such outcome's own interval to the highest."
    ),
    "order_statistics": "Exact interval between two of the timed calls. It holds for this machine only.",
}
