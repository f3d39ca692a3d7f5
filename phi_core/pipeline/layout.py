"""Where things are in a run's output folder. Every path is relative to that folder."""

from pathlib import Path

FORMAT_VERSION = 1

CONFIG = Path("config.json")
MOCK_TARGETS = Path("mock/targets.csv")
MOCK_TRUTH = Path("mock/truth.csv")
MOCK_ARCHIVE = Path("mock/sdss")
SAMPLE = Path("sample.parquet")
DOWNLOADS = Path("archive")
MANIFESTS = Path("manifests")
STORE = Path("store")
CHAINS = STORE / "chains"
POPULATION = Path("population")
COEFFICIENTS = POPULATION / "coefficients.parquet"
CLASS_MEANS = POPULATION / "class_means.parquet"
CLASSIFIER = POPULATION / "classifier.json"
CATALOGUE_FITS = Path("catalogue.fits")
CATALOGUE_PARQUET = Path("catalogue.parquet")
REPORT = Path("report/index.html")
EXPORT = Path("export")
LOGS = Path("logs")

_STATE = Path(".phi")
EPOCHS = _STATE / "epochs"
LOCKS = _STATE / "locks"
PROGRESS = _STATE / "progress"
RECEIPTS = _STATE / "receipts"
VERDICTS = _STATE / "verdicts"
CREDENTIALS = _STATE / "tls"


def part(rule: str, band: str | None = None, batch: int | str | None = None) -> Path:
    """The name of one job's share of a rule, which its manifest, log and lock all use."""
    return Path(rule) if batch is None else Path(rule, f"{band}-{batch}")


def manifest(rule: str, band: str | None = None, batch: int | str | None = None) -> Path:
    return MANIFESTS / f"{part(rule, band, batch)}.parquet"
