"""``loadprint patterns`` on 1.5 million days, beside pandas with scikit-learn's KMeans."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

N_METERS = 4120


def peer(readings: str, folder: str, count: str) -> None:
    """Cluster all whole days, scaled as ours are, and write each day's pattern and the shares."""
    import pandas as pd
    from sklearn.cluster import KMeans

    table = pd.read_parquet(readings, read_dictionary=["meter_id"])
    stamp = table["timestamp"].dt
    keys = [table["meter_id"], stamp.floor("D").rename("date"), stamp.hour]
    days = table["kwh"].groupby(keys, observed=True).mean().unstack().dropna()
    days = days[days.max(axis=1) > days.min(axis=1)]
    values = days.to_numpy(np.float32)
    fitted = KMeans(int(count), random_state=0).fit(
        values / np.sqrt((values**2).mean(axis=1, keepdims=True))
    )
    labels = pd.Series(fitted.labels_, days.index, name="label")
    labels.to_csv(Path(folder, "days.csv"))
    shares = labels.groupby("meter_id", observed=True).value_counts(normalize=True)
    shares.unstack().to_csv(Path(folder, "meters.csv"))
    np.save(Path(folder, "centres.npy"), fitted.cluster_centers_)


def main() -> None:
    import loadprint as lp
    from benchmarks.common import LOADPRINT, measure, publish
    from benchmarks.fleets import big_fleet
    from loadprint.methods.patterns.shapes import day_shapes, misfit

    readings, rows = big_fleet(N_METERS), []
    shapes = day_shapes(lp.read_fleet(readings).values)
    for choice in ([], ["--patterns", 12]):
        with TemporaryDirectory() as scratch:
            out = Path(scratch, "ours")
            ours = measure([*LOADPRINT, "patterns", readings, "--out", out, *choice])
            centres = lp.load_model(out / "patterns.loadprint").days
            theirs = measure([sys.executable, __file__, readings, scratch, len(centres)], runs=1)
            their_centres = np.load(Path(scratch, "centres.npy"))
        rows.append(
            [
                f"{len(shapes):,}",
                f"{len(centres)}, {'given' if choice else 'from the data'}",
                *(f"{cost.seconds:.1f} s, {cost.gigabytes:.2f} GB" for cost in (ours, theirs)),
                f"{theirs.seconds / ours.seconds:.1f}x",
                misfit(shapes, centres).sum() / misfit(shapes, their_centres).sum(),
            ]
        )
    header = [
        "Days",
        "Patterns",
        "loadprint",
        "pandas and KMeans",
        "Faster",
        "Inertia, ours/theirs",
    ]
    publish("patterns-speed", header, rows)


if __name__ == "__main__":
    peer(*sys.argv[1:])
