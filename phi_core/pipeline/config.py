"""The settings of a run. This schema is the single source of docs/config.md and config/config.yaml."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from phi_core.errors import InputError
from phi_core.pipeline import layout
from phi_core.sdss.field import DEFAULT_ROOT, DEFAULT_SKYSERVER, PRESET_QUERIES

Band = Literal["u", "g", "r", "i", "z"]
STAMP_SIZES = (21, 2001)


def _absolute(path: Path) -> Path:
    return path.expanduser().resolve()


def _table_or_preset(path: Path) -> Path:
    return _absolute(PRESET_QUERIES.get(str(path), path))


def _folder_or_url(root: str) -> str:
    return root if "://" in root else str(_absolute(Path(root)))


def _with_numbers(value: Any) -> Any:
    """Snakemake's `--config` leaves nested numbers as text, and so does YAML with `1e3`."""
    if isinstance(value, dict):
        return {key: _with_numbers(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_numbers(each) for each in value]
    try:
        return float(value)
    except (TypeError, ValueError):
        return value


Priors = Annotated[dict[str, Any], AfterValidator(_with_numbers)]

# Jobs run inside the output folder, so paths are pinned to the folder where the run was started.
UserPath = Annotated[Path, AfterValidator(_absolute)]
FolderOrUrl = Annotated[str, AfterValidator(_folder_or_url)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True, coerce_numbers_to_str=True)


class Cosmology(Section):
    """A flat universe, for sizes in kpc and absolute magnitudes."""

    h0: float = Field(70.0, gt=0, description="Hubble's constant, in km/s/Mpc.")
    omega_m: float = Field(0.3, ge=0, le=1, description="Matter density.")


class Simulate(Section):
    """The mock survey, which is used when there are no targets."""

    galaxies: int = Field(24, ge=1, description="Number of mock galaxies.")
    population: Literal["mixed", "paper"] = Field(
        "mixed",
        description="`mixed`: ellipticals, bulge+disc, late and edge-on galaxies among stars. `paper`: the "
        "ellipticals and bulge+disc galaxies of Argyle et al., 260 to 380, with a Gaussian PSF.",
    )


class Sample(Section):
    """Reading the target table and finding each target's field."""

    skyserver: str = Field(
        DEFAULT_SKYSERVER,
        pattern="^https?://",
        description="SkyServer's SQL search, for queries and look-ups.",
    )


class Override(Section):
    """What one galaxy gets in place of the automatic choice. Each is also a column of the target table."""

    mask: UserPath | None = None
    auto_mask: bool | None = None
    psf: UserPath | None = None
    stamp_size: int | None = Field(None, ge=STAMP_SIZES[0], le=STAMP_SIZES[1])
    priors: Priors | None = None


class Fetch(Section):
    """Downloads from the archive."""

    cache: UserPath | None = Field(
        None, description="Folder for downloads, which runs may share. By default `archive` in `out`."
    )
    connections: int = Field(4, ge=1, le=16, description="Most downloads at once.")


class Cutouts(Section):
    """Each galaxy's stamp."""

    max_size: int = Field(
        501, ge=65, le=STAMP_SIZES[1], description="Largest side in pixels. A fit's time grows with the area."
    )


class Psf(Section):
    """The PSF at each galaxy."""

    method: Literal["psfield", "moffat"] = Field(
        "psfield",
        description="`psfield`: the survey's model, or a Moffat where there is none. `moffat`: always the "
        "median Moffat of 5 to 10 nearby stars, as in Argyle et al.",
    )
    fallback_fwhm: float | None = Field(
        None, gt=0, description="Seeing in arcsec to assume, with a flag, where there are too few stars."
    )


class Segmentation(Section):
    """Masks of neighbours and bad pixels."""


class Weights(Section):
    """Variance maps."""


class Fit(Section):
    """The MCMC fits."""

    models: tuple[str, ...] = Field(
        ("sersic", "bulge_disc"), description="Models to fit. Must include `sersic` and `bulge_disc`."
    )
    priors: Literal["default", "paper"] | Priors = Field(
        "default",
        description="`default`, `paper`, or such as `{preset: paper, bulge_n: 4, sersic_n: [0.5, 6]}`.",
    )
    sky: Literal["free"] | float = Field(
        "free", description="`free`, or the residual sky to hold fixed, in the stamp's units."
    )


class Shapelets(Section):
    """The shapelet decomposition."""

    order: int = Field(12, ge=2, le=30, description="Largest n1 + n2. Order 12 has 91 coefficients.")
    resolution_kpc: float = Field(
        2.0, gt=0, description="FWHM to which every galaxy is smoothed. One with a wider PSF is left out."
    )
    resolution_arcsec: float | None = Field(
        None, gt=0, description="A common angular FWHM in place of `resolution_kpc`; needs no redshifts."
    )
    reference_redshift: float = Field(0.07, gt=0, description="Redshift to which every galaxy is moved.")
    scale_factor: float = Field(0.5, gt=0, description="The basis's scale γ divided by sqrt(Ixx + Iyy).")
    preset: Literal["default", "paper"] = Field(
        "default", description="`paper` follows Kelly & McKay's printed formulae, which depend on seeing."
    )


class Pca(Section):
    """Principal components of the shapelet coefficients."""

    components: int = Field(9, ge=1, description="Number of components to keep.")
    even_only: bool = Field(False, description="Use only even-even states, ignoring asymmetry and twist.")
    dimensionless: bool = Field(False, description="Multiply coefficients by γ, so that size does not count.")


class Classify(Section):
    """The Gaussian mixture that defines the shapelet classes."""

    max_classes: int = Field(12, ge=1, description="Largest number of classes among which the BIC chooses.")
    restarts: int = Field(8, ge=1, description="Seeded starts of each mixture fit.")
    bootstraps: int = Field(5, ge=0, description="Resamplings that measure how stable the classes are.")
    trained: UserPath | None = Field(
        None,
        description="Another run's `population/classifier.json`. Its components and classes are then used, "
        "in place of `pca` and the three keys above.",
    )
    types: str | None = Field(
        None, description="Column of `targets` that holds known types, to set against classes and ΔBIC."
    )


class DeltaBic(Section):
    """The choice between one component and two."""

    threshold: float | None = Field(
        None, description="ΔBIC above which bulge+disc is preferred. By default the one calibrated on mocks."
    )


class Report(Section):
    """The HTML report."""

    pictures: int = Field(
        40, ge=0, le=2000, description="Most galaxies that get a page of figures. `phi show` draws any other."
    )
    pdf: bool = Field(False, description="Also write every figure as a PDF.")
    reference: UserPath | None = Field(
        None,
        description="A table to compare with, such as another code's fits: `id`, and columns named as in the "
        "catalogue. A mock survey is compared with its truth.",
    )
    columns: tuple[str, ...] = Field(
        (),
        description="More catalogue columns for the table and, if numeric, to set against the classes.",
    )


class Limits(Section):
    """What one fit or decomposition may use. A galaxy that needs more gets a status instead."""

    minutes: float = Field(20, gt=0, description="Wall time.")
    memory_mb: int = Field(4000, gt=0, description="Resident memory of its worker.")


class Cluster(Section):
    """The Dask cluster of `fit` and `shapelets`. No setting here changes a result."""

    kind: Literal["auto", "local", "slurm"] = Field(
        "auto",
        description="`local`: one worker a core, on this machine or inside one allocation. `slurm`: workers "
        "are SLURM jobs. `auto`: `slurm` under Snakemake's SLURM executor, otherwise `local`.",
    )
    scheduler: str | None = Field(
        None, description="Address of a running scheduler, which is then used in place of `kind`."
    )
    workers: int | None = Field(
        None, ge=1, description="Most workers at once. By default `--cores` if local, and 100 on SLURM."
    )
    partition: str | None = Field(None, description="SLURM partition of every job.")
    account: str | None = Field(None, description="SLURM account of every job.")
    worker_minutes: int = Field(
        120, ge=1, description="Walltime of a SLURM worker, which is replaced before it runs out."
    )
    driver_minutes: int = Field(
        1440, ge=1, description="Walltime of the `fit` and `shapelets` jobs, which hold the scheduler."
    )
    interface: str | None = Field(
        None, description="Network interface between nodes, such as `ib0`. By default the host name's."
    )
    tls: bool = Field(True, description="Encrypt and authenticate SLURM workers with temporary credentials.")
    sbatch: tuple[str, ...] = Field(
        (), description="More `sbatch` options for workers, such as `--qos=long`."
    )

    @property
    def worker_lifetime(self) -> tuple[float, float]:
        """Seconds after which a SLURM worker retires, and their spread. It leaves time to start and stop."""
        return 0.85 * 60 * self.worker_minutes - 30, 0.05 * 60 * self.worker_minutes


class Config(Section):
    """Relative paths start from the folder where the command is typed."""

    targets: Annotated[Path, AfterValidator(_table_or_preset)] | None = Field(
        None,
        description="Table of galaxies, folder of images, SkyServer query (`.sql`), or `argyle2018` or "
        "`kelly2004` for a paper's query. Without any, a mock survey is generated and analysed.",
    )
    sdss_root: FolderOrUrl = Field(DEFAULT_ROOT, description="The SDSS archive, or a folder in its layout.")
    band: Band = Field("r", description="Band to fit.")
    extra_bands: tuple[Band, ...] = Field(
        (), description="Bands in which to measure fluxes with the fitted shapes."
    )
    out: UserPath = Field(Path("out"), description="Output folder.")
    seed: int = Field(0, ge=0, description="Seed of the run. A galaxy's own seed comes from this and its id.")
    batches: int | None = Field(
        None,
        ge=1,
        le=4096,
        description="Number of jobs into which each stamp rule divides the fields. It changes no result. By "
        "default from 1 for a few dozen targets to 128 for 700,000, and 16 for a query.",
    )

    cosmology: Cosmology = Field(default_factory=Cosmology)
    overrides: dict[str, Override] = Field(
        {}, description="By id, one galaxy's own `mask`, `auto_mask`, `psf`, `stamp_size` or `priors`."
    )

    simulate: Simulate = Field(default_factory=Simulate)
    sample: Sample = Field(default_factory=Sample)
    fetch: Fetch = Field(default_factory=Fetch)
    cutouts: Cutouts = Field(default_factory=Cutouts)
    psf: Psf = Field(default_factory=Psf)
    segmentation: Segmentation = Field(default_factory=Segmentation)
    weights: Weights = Field(default_factory=Weights)
    fit: Fit = Field(default_factory=Fit)
    shapelets: Shapelets = Field(default_factory=Shapelets)
    pca: Pca = Field(default_factory=Pca)
    classify: Classify = Field(default_factory=Classify)
    delta_bic: DeltaBic = Field(default_factory=DeltaBic)
    report: Report = Field(default_factory=Report)
    limits: Limits = Field(default_factory=Limits)
    cluster: Cluster = Field(default_factory=Cluster)

    @model_validator(mode="after")
    def _consistent(self) -> "Config":
        if not {"sersic", "bulge_disc"} <= set(self.fit.models):
            raise ValueError("fit.models must include sersic and bulge_disc")
        lifetime, stagger = self.cluster.worker_lifetime
        if self.cluster.kind == "slurm" and lifetime - stagger < 60 * self.limits.minutes:
            raise ValueError("cluster.worker_minutes is too short for a fit as long as limits.minutes to end")
        return self

    @property
    def bands(self) -> list[str]:
        """The fitted band, then the others."""
        return list(dict.fromkeys([self.band, *self.extra_bands]))

    @property
    def target_table(self) -> Path:
        return self.targets or self.out / layout.MOCK_TARGETS

    @property
    def reference_table(self) -> Path | None:
        return self.report.reference or (None if self.targets else self.out / layout.MOCK_TRUTH)

    @property
    def archive_root(self) -> str:
        return self.sdss_root if self.targets else str(self.out / layout.MOCK_ARCHIVE)

    @property
    def cache_folder(self) -> Path:
        return self.fetch.cache or self.out / layout.DOWNLOADS


def read_run_config(out: Path) -> Config:
    """The settings of the latest run in `out`, wherever that folder has been moved since."""
    if not (out / layout.CONFIG).is_file():
        raise InputError(f"{out} is not the output folder of a run: it has no {layout.CONFIG}")
    config = Config.model_validate_json((out / layout.CONFIG).read_bytes())
    return config.model_copy(update={"out": out.resolve()})
