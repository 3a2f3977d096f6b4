"""Print the number of NannyML's drift alerts for every feature, in each market and week.

It uses NannyML's default methods and thresholds, and compares each market with its own reference rows.
"""

import argparse
import os

# Telemetry must be off before NannyML is imported.
os.environ.update(DO_NOT_TRACK="1", NML_DISABLE_USAGE_LOGGING="1")

import nannyml as nml
import pandas as pd


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", metavar="REFERENCE.parquet")
    parser.add_argument("input", metavar="IN.parquet")
    args = parser.parse_args()

    reference, rows = pd.read_parquet(args.reference), pd.read_parquet(args.input)
    columns = ["score", *(name for name in rows if name.startswith("x"))]
    known = dict(list(reference.groupby("market")))
    for market, own in rows.groupby("market"):
        calculator = nml.UnivariateDriftCalculator(columns, timestamp_column_name="time", chunk_period="W")
        calculator.fit(known[market].reset_index(drop=True))
        results = calculator.calculate(own.reset_index(drop=True)).filter(period="analysis").to_df()
        alerts = results.loc[:, results.columns.get_level_values(-1) == "alert"].to_numpy(bool)
        print(f"{market}: {alerts.sum()} alerts in {alerts.size} comparisons")


if __name__ == "__main__":
    main()
