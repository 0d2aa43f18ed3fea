"""What the benchmark times: a name, our command, and the peer's command for the same job.

In a command, {name} is a table from shapes.py or datasets/, and {out} is a temporary directory.
What comes before && prepares the job and is not timed.
Where the peer has no such option, it runs the nearest job, which is less work.
"""

NB, DT, IMPORTED = "naive_bayes.py", "decision_tree.py", "-m tests.benchmark.imported"
SKLEARN, RPART = "tests/benchmark/sklearn_jobs.py", "tests/benchmark/rpart_cv.R"
PANDAS, RANGER = "tests/benchmark/sklearn_tables.py", "tests/benchmark/ranger_forest.R"
COLUMNS = "tests/benchmark/sklearn_columns.py"
BUNDLED_DATASETS = ("pendigits", "satellite", "yeast")
GENERATED_DATASETS = (
    "tiny",
    "500-columns",
    "100-classes",
    "few-values",
    "all-distinct",
    "noise",
    "skewed",
)


def format_training_path(name):
    if name == "adult":
        return "{adult-train}"
    return "{%s_training}" % name if name in BUNDLED_DATASETS else "{%s}" % name


def format_paths(name):
    return (
        format_training_path(name)
        + " "
        + format_training_path(name).replace("_training", "_test").replace("-train", "-test")
    )


def make_bayes_job(name, mode, options="", peer_mode=None):
    files, ours = format_paths(name), f"{mode} {options}".strip()
    title = f"{name} {ours}".replace("{out}/", "")
    return title, f"{NB} {files} {ours}", f"{SKLEARN} nb {files} {peer_mode or mode}"


def make_tree_job(name, options="", peer_job="report"):
    title = f"{name} {options or 'report'}".replace("{out}/", "")
    return (
        title,
        f"{DT} {format_training_path(name)} {options}",
        f"{SKLEARN} {peer_job} {format_training_path(name)}",
    )


def make_forest_job(name, tree_count):
    ours = f"{DT} {format_paths(name)} --forest {tree_count}"
    return (
        f"{name} --forest {tree_count}",
        ours,
        f"{SKLEARN} forest {format_paths(name)} {tree_count}",
    )


def make_function_job(name, job, peer_job):
    ours = f"{IMPORTED} {job} {format_training_path(name)}"
    return f"{name} import: {job}", ours, f"{SKLEARN} {peer_job} {format_training_path(name)}"


def make_estimator_job(name, model, peer_job):
    ours = f"{IMPORTED} {model} {format_paths(name)}"
    return f"{name} import: {model}", ours, f"{SKLEARN} " + peer_job.format(format_paths(name))


def list_course_jobs():
    for name in ("pendigits", "satellite"):
        yield make_bayes_job(name, "gaussians")
        yield make_bayes_job(name, "histograms 10")
    yield make_bayes_job("pendigits", "mixtures 3")
    yield make_bayes_job("htru2", "mixtures 3")
    yield make_tree_job("htru2")
    yield "htru2 report, against rpart", DT + " {htru2}", RPART + " {htru2}"
    yield make_tree_job("htru2", "--full", "tree")
    yield make_tree_job("pendigits")
    yield make_tree_job("htru2x10")
    yield make_bayes_job("htru2x10", "gaussians")


def list_model_jobs():
    yield make_bayes_job("pendigits", "auto", peer_mode="gaussians")
    yield make_tree_job("htru2", "--best")
    for name, tree_count in (
        ("pendigits", 15),
        ("pendigits", 100),
        ("htru2", 100),
        ("htru2x10", 100),
    ):
        yield make_forest_job(name, tree_count)
    name, ours, _ = make_forest_job("pendigits", 100)
    yield f"{name}, against ranger", ours, f"{RANGER} {format_paths('pendigits')} 100"
    files = "-t {pendigits_training.x} -l {pendigits_training.y} -T {pendigits_test.x}"
    yield f"{name}, against mlpack", ours, f"mlpack_random_forest {files} -N 100 -p {{out}}/p.csv"
    name, ours, _ = make_bayes_job("pendigits", "gaussians")
    yield f"{name}, against mlpack", ours, f"mlpack_nbc {files} -a {{out}}/p.csv"


def list_categorical_jobs():
    for name in ("survey", "adult"):
        for script, mode, job in (
            (DT, "--best", "best"),
            (DT, "--forest 100", "forest"),
            (NB, "auto", "bayes"),
        ):
            yield (
                f"{name} {mode}",
                f"{script} {format_paths(name)} {mode}",
                f"{PANDAS} {job} {format_paths(name)}",
            )


def list_column_type_jobs():
    """Dates, grouped folds and free text, at two sizes, from the command line and from Python."""
    for size in "", "x10":
        visits, messages = format_paths("visits" + size), format_paths("messages" + size)
        data = format_training_path("visits" + size)
        for title, ours, peer in (
            ("visits{} dates: auto", f"{NB} {visits} auto --ignore 1", f"dates {visits}"),
            ("visits{} grouped: --best", f"{DT} {data} --best --group 1", f"grouped {data}"),
            ("messages{} words: auto", f"{NB} {messages} auto", f"words {messages}"),
            ("visits{} import: dates", f"{IMPORTED} dates {visits}", f"dates {visits}"),
            ("visits{} import: grouped", f"{IMPORTED} grouped {data}", f"grouped {data}"),
            ("messages{} import: words", f"{IMPORTED} words {messages}", f"words {messages}"),
        ):
            yield title.format(size), ours, f"{COLUMNS} {peer}"
    sms = "{sms-train} {sms-test}"
    yield "sms auto", f"{NB} {sms} auto --label 0", f"{COLUMNS} words {sms}"


def list_overhead_jobs():
    """The overhead of an option or a column. The peer is our own command without it."""
    gaussians_command = f"{NB} {format_paths('htru2x10')} gaussians"
    yield (
        "htru2x10 --output, against none",
        gaussians_command + " --output {out}/rows.csv",
        gaussians_command,
    )
    forest_command = f"{DT} {format_paths('adult')} --forest 100"
    yield "adult forest --explain, against none", forest_command + " --explain", forest_command
    tree_command = f"{DT} {format_training_path('60-classes')} --full"
    yield "60-classes with 600 towns, against none", tree_command, tree_command + " --ignore 0"


def list_option_jobs():
    yield make_bayes_job("pendigits", "histograms 10", "--smoothing 1 --metrics --class-weight 1=2")
    yield make_bayes_job("pendigits", "gaussians", "--min-std 1 --population-std --explain")
    yield make_bayes_job("pendigits", "gaussians", "--jobs 1 --seed 1 --save {out}/bayes.json")
    yield make_bayes_job("pendigits", "gaussians", "--output {out}/rows.csv")
    yield make_bayes_job("htru2", "gaussians", "--output {out}/rows.csv")
    yield make_tree_job("htru2", "--metrics --plot {out}/curves.svg")
    yield make_tree_job("htru2", "--folds 10 --fold-by class --label class")
    yield make_tree_job(
        "htru2", "--max-depth 5 --ignore 0 --dot {out}/t.dot --plot {out}/t.svg", "tree"
    )
    yield make_tree_job("htru2", "--min-gain 0.5 --save {out}/tree.json", "tree")
    yield (
        "htru2 saved tree --explain",
        DT + " {htru2} --full --save {out}/t.json && " + DT + " {out}/t.json {htru2} --explain",
        SKLEARN + " tree {htru2}",
    )


def list_python_jobs():
    for name in ("tiny", "htru2", "pendigits", "all-distinct"):
        yield make_function_job(name, "learn", "tree")
        yield make_function_job(name, "validate", "report")
        yield make_estimator_job(name, "NaiveBayes", "nb {} gaussians")
        yield make_estimator_job(name, "DecisionTree", "predict {}")
        yield make_estimator_job(name, "Forest", "forest {} 100")


def list_shape_jobs():
    for name in GENERATED_DATASETS:
        yield make_bayes_job(name, "gaussians")
        yield make_bayes_job(name, "histograms 10")
        yield make_bayes_job(name, "mixtures 2")
        yield make_tree_job(name, "--full", "tree")
        yield make_tree_job(name)
        yield make_forest_job(name, 15)


GROUPS = {
    "course": list_course_jobs,
    "models": list_model_jobs,
    "text": list_categorical_jobs,
    "columns": list_column_type_jobs,
    "costs": list_overhead_jobs,
    "options": list_option_jobs,
    "python": list_python_jobs,
    "shapes": list_shape_jobs,
}
