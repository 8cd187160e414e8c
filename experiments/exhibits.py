"""From each results file to its tables and plots. Nothing here runs a model."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import mean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from experiments.ablations import PAPER_BLEU, ROWS, SEEDS
from experiments.distance import OPENING, VALUES
from experiments.drawing import COLOURS, Exhibits, Runs, legend_above, logarithmic_x, panels, style, table
from experiments.middle import EXAMPLES

TABLE_1 = {  # the powers of length and of width
    "self-attention": ("n²·d", 2, 1),
    "LSTM": ("n·d²", 1, 2),
    "convolution": ("k·n·d²", 1, 2),
    "windowed attention": ("r·n·d", 1, 1),
    "linear attention": ("not in it", None, None),
}
FITTED = 3  # the largest sizes, where the leading term should show
PAPER_F1 = 91.3


def exponent(sizes: Sequence[float], costs: Sequence[float]) -> float:
    return np.polyfit(np.log(sizes[-FITTED:]), np.log(costs[-FITTED:]), 1)[0]


def crossing(lengths: Sequence[int], ours: Sequence[float], theirs: Sequence[float]) -> float | None:
    """The length from which `ours` stays the dearer, read off the log-log plot. 0 if always, None if never."""
    gaps = np.log(ours) - np.log(theirs)
    if gaps[-1] <= 0:
        return None
    if gaps.min() > 0:
        return 0
    last = np.flatnonzero(gaps <= 0)[-1]
    return math.exp(np.interp(0, gaps[last : last + 2], np.log(lengths[last : last + 2])))


def layers(runs: Runs) -> Exhibits:
    figure, axes = panels(2, len(runs), 2.9, sharex="col", sharey="row")
    sizes = {}
    for column, (name, run) in enumerate(runs.items()):
        by_length = name.startswith("width")
        sizes[name] = [shape[0 if by_length else 1] for shape in run["settings"]["shapes"]]
        time, memory = axes[column], axes[len(runs) + column]
        for index, (layer, costs) in enumerate(run["result"].items()):
            time.loglog(sizes[name], 1000 * np.array(costs["seconds"]), label=layer, **style(index))
            memory.loglog(sizes[name], costs["megabytes"], **style(index))
        logarithmic_x(memory, sizes[name][::2])
        time.set_title(f"at {name}")
        memory.set_xlabel("length n" if by_length else "width d")
    for each, label in zip(axes[:: len(runs)], ["milliseconds", "peak megabytes"], strict=True):
        each.set_ylabel(label)
        each.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    legend_above(figure, axes[0])

    def fitted(name: str, layer: str, cost: str) -> str:
        return f"{exponent(sizes[name], runs[name]['result'][layer][cost]):.2f}"

    def crossed(name: str, layer: str) -> str:
        result = runs[name]["result"]
        at = crossing(sizes[name], result["self-attention"]["seconds"], result[layer]["seconds"])
        return "never" if at is None else f"from n ≈ {float(f'{at:.2g}'):,.0f}" if at else "always"

    lengths, (widths,) = ([name for name in runs if name.startswith(fixed)] for fixed in ("width", "length"))
    powers = []
    for layer, (cost, n, d) in TABLE_1.items():
        time, memory = (", ".join(fitted(name, layer, kind) for name in lengths) for kind in ("seconds", "megabytes"))
        powers.append([layer, cost, n or "", time, d or "", fitted(widths, layer, "seconds"), memory])
    head = ["layer", "Table 1", "its power of n", "time's", "its power of d", "time's", "memory's power of n"]
    crossings = [[layer, *(crossed(name, layer) for name in lengths)] for layer in list(TABLE_1)[1:]]
    slower = table(["self-attention is slower than", *(f"at {name}" for name in lengths)], crossings)
    return Exhibits({"exponents": table(head, powers), "crossings": slower}, {"layers": figure})


def recurrence(runs: Runs) -> Exhibits:
    test, costs = runs["test2016"]["result"], runs["cost of a step"]["result"]
    figure, (by_time, by_work, by_length) = panels(1, 3, sharey=True)
    rows, tuning = [], defaultdict(dict)
    for index, (model, cost) in enumerate(costs.items()):
        result, rate = runs[model]["result"], runs[model]["settings"]["training"]["rate"]
        steps, bleu = np.array([[int(step), bleu] for step, bleu in result["curve"].items()]).T
        minutes, operations = steps * cost["seconds"] / 60, steps * cost["operations"] / 1e12
        by_time.plot(minutes, bleu, label=model, **style(index))
        by_work.plot(operations, bleu, **style(index))
        places = np.arange(len(test["sentences"])) + 0.4 * index - 0.2
        bars = by_length.bar(places, test[model]["by_length"].values(), 0.4, color=COLOURS[index])
        by_length.bar_label(bars, fmt="%.0f", fontsize=8)
        rows.append([model, f"{test[model]['parameters']:,}", f"{rate:g}", f"{minutes[-1]:.1f}"])
        rows[-1] += [f"{operations[-1]:.1f}", f"{result['valid_perplexity']:.2f}", f"{test[model]['bleu']:.1f}"]
    for name, run in runs.items():
        if ", rate " in name:
            tuning[run["settings"]["model"]][run["settings"]["training"]["rate"]] = run["result"]["valid_perplexity"]
    by_time.set(title="val", xlabel="minutes of training", ylabel="BLEU", xlim=(0, None))
    by_work.set(title="val", xlabel="10¹² operations", xlim=(0, None))
    by_length.set(title="test2016", xlabel="words in the source")
    by_length.margins(y=0.1)  # for the bars' labels
    by_length.set_xticks(range(len(test["sentences"])), test["sentences"], fontsize=8)
    legend_above(figure, by_time)

    head = ["", "parameters", "rate", "minutes", "10¹² operations", "val perplexity", "test2016 BLEU"]
    race = f"{table(head, rows)}\n\nBy paired bootstrap over the test sentences, p = {test['p']:.3f}."
    rates = sorted({rate for each in tuning.values() for rate in each})
    tried = [[model, *(f"{each[r]:.1f}" if r in each else "" for r in rates)] for model, each in tuning.items()]
    sweep = table(["val perplexity at a rate of", *(f"{rate:g}" for rate in rates)], tried)
    return Exhibits({"race": race, "rates": sweep}, {"recurrence": figure})


def _over_seeds(axes: Axes, runs: Runs, task: str, shift: int, names: dict[str, tuple[str, int]]) -> list[int]:
    """A line through each model's mean, and a band from its worst seed to its best. Gives the places on the x axis."""
    scores: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for run in runs.values():
        for length, score in run["result"]["accuracy"].items() if run["settings"]["task"] == task else ():
            scores[run["settings"]["model"]][int(length) - shift].append(score)
    for model, (label, index) in names.items():
        places = sorted(scores[model])
        low, middle, high = ([of(scores[model][place]) for place in places] for of in (min, mean, max))
        axes.plot(places, middle, label=label, **style(index))
        axes.fill_between(places, low, high, color=COLOURS[index], alpha=0.15, linewidth=0)
    axes.axhline(100 / len(VALUES), color="grey", linestyle=":", label="chance")
    axes.set_ylim(0, 104)
    return places


def distance(runs: Runs) -> Exhibits:
    far, (axes,) = panels(1, 1)
    kinds = {"Transformer": 0, "LSTM": 1, "LSTM with attention": 4, "convolution": 2}
    logarithmic_x(axes, _over_seeds(axes, runs, "far", OPENING, {name: (name, n) for name, n in kinds.items()}))
    axes.set(xlabel="tokens of noise between the facts and the end", ylabel="facts recalled, %")
    legend_above(far, axes)

    past, both = panels(1, 2, sharey=True)
    names = {"Transformer": ("sinusoidal", 0), "learned positions": ("learned", 2), "rotary positions": ("rotary", 3)}
    for axes, task in zip(both, ["in order", "by key"], strict=True):
        lengths = _over_seeds(axes, runs, task, 0, names | {"LSTM": ("LSTM", 1)})
        longest = next(run["settings"]["trained_on"][1] for run in runs.values() if run["settings"]["task"] == task)
        axes.axvline(longest, color="black", linestyle="--", linewidth=1, label="longest in training")
        logarithmic_x(axes, [length for length in lengths if length.bit_count() == 1])
        axes.set(title=task, xlabel="length of the source")
    both[0].set_ylabel("facts recalled, %")
    legend_above(past, both[0])
    return Exhibits(plots={"distance": far, "positions": past})


def middle(runs: Runs) -> Exhibits:
    figure, both = panels(1, len(EXAMPLES), sharey=True)
    for axes, examples in zip(both, EXAMPLES, strict=True):
        for index, run in enumerate(run for run in runs.values() if run["settings"]["examples"] == examples):
            settings = run["settings"]
            places, shares = np.array([[int(place), share] for place, share in run["result"]["accuracy"].items()]).T
            errors = np.sqrt(shares * (100 - shares) / settings["lists"])
            label = f"{settings['model'].rpartition('/')[2]}, {settings['facts']} facts"
            axes.errorbar(100 * (places - 1) / (settings["facts"] - 1), shares, errors, label=label, **style(index % 5))
        title = f"asked after {examples} other facts" if examples else "asked at once"
        axes.set(title=title, xlabel="place of the fact, % of the way through the list", ylim=(0, 104))
    both[0].set_ylabel("right answers, %")
    legend_above(figure, both[0])
    return Exhibits(plots={"middle": figure})


def ablations(runs: Runs) -> Exhibits:
    seeds = [run["result"] for name, run in runs.items() if name.startswith("baseline")]
    scores, perplexities = ([seed[key] for seed in seeds] for key in ("test_bleu", "valid_perplexity"))
    ranges = f"{min(perplexities):.2f} to {max(perplexities):.2f}", f"{min(scores):.1f} to {max(scores):.1f}"
    rows = [[f"baseline, {len(seeds)} seeds", f"{seeds[0]['parameters'] / 1e6:.2f}M", *ranges, "base", PAPER_BLEU]]
    spread = np.ptp(scores)

    def judged(value: float, baseline: Sequence[float], digits: int) -> str:
        change = value - mean(baseline)
        differs = len(baseline) == len(SEEDS) and abs(change) > np.ptp(baseline)
        return f"**{value:.{digits}f} ({change:+.{digits}f})**" if differs else f"{value:.{digits}f}"

    figure, (axes,) = panels(1, 1, 6.2)
    done = [name for name in ROWS if name in runs]
    for place, name in enumerate(done):
        result, (_, in_paper, paper_bleu) = runs[name]["result"], ROWS[name]
        paper = [in_paper, f"{paper_bleu} ({paper_bleu - PAPER_BLEU:+.1f})" if paper_bleu else ""]
        if result.get("diverged"):
            rows.append([name, "", "diverged", "", *paper])
            continue
        figures = judged(result["valid_perplexity"], perplexities, 2), judged(result["test_bleu"], scores, 1)
        rows.append([name, f"{result['parameters'] / 1e6:.2f}M", *figures, *paper])
        change = result["test_bleu"] - mean(scores)
        axes.barh(place, change, 0.6, color=COLOURS[0], label="here, on Multi30k" if place == 0 else None)
        if change < -10:
            axes.text(-9.9, place, f"{change:.1f}", color="white", va="center")
    papers = [(ROWS[name].paper_bleu - PAPER_BLEU, n) for n, name in enumerate(done) if ROWS[name].paper_bleu]
    axes.plot([x for x, _ in papers], [y for _, y in papers], "D", color=COLOURS[1], label="the paper's row, on WMT")
    axes.axvspan(-spread, spread, color="grey", alpha=0.25, linewidth=0, zorder=0, label="the spread of the seeds")
    axes.set_yticks(range(len(done)), done)
    axes.set(xlabel="change in BLEU from the baseline", ylim=(len(done) - 0.3, -0.7))
    axes.set_xlim(left=max(axes.get_xlim()[0], -10))
    legend_above(figure, axes)
    head = ["change", "parameters", "val perplexity", "test2016 BLEU", "the paper's row", "its BLEU"]
    note = (
        f"The seeds spread over {np.ptp(perplexities):.2f} in perplexity and {spread:.1f} in BLEU. A figure is bold if "
        "it is further than that from their mean. The others count as no difference."
    )
    return Exhibits({"ablations": f"{table(head, rows)}\n\n{note}"}, {"ablations": figure})


def parsing(runs: Runs) -> Exhibits:
    result = runs["parser"]["result"]
    ours, simple = result["transformer"], result["right_branching"]

    def scores(each: dict[str, float]) -> list[str]:
        return [f"{each[key]:.1f}" for key in ("precision", "recall", "f1")]

    rows = [
        ["right-branching", *scores(simple)],
        [f"Transformer, from {result['training_trees']:,} trees", *scores(ours)],
        ["the same, with no brackets for an ill-formed line", "", "", f"{ours['f1_without_repair']:.1f}"],
        ["the paper, from 40,000 trees of the Wall Street Journal", "", "", PAPER_F1],
    ]
    groups = ours["by_length"] | {"all": ours}
    by_length = [[n, f"{g['sentences']:,}", f"{g['ill_formed']:.0f}%", f"{g['f1']:.1f}"] for n, g in groups.items()]
    faults = f"{ours['unbalanced']:.0f}% of the lines are unbalanced, and {ours['miscounted']:.0f}% miscount the words."
    seen = f"{result['test_sentences_also_in_training']} of the {ours['sentences']:,} test sentences are also in train."
    return Exhibits(
        {
            "parsing": f"{table(['', 'precision', 'recall', 'F1'], rows)}\n\n{seen}",
            "ill-formed": f"{table(['words', 'sentences', 'ill-formed', 'F1'], by_length)}\n\n{faults}",
        }
    )


def wmt14(runs: Runs) -> Exhibits:
    results = {name: run["result"] for name, run in runs.items()}
    forms = {"parameters": ",", "tokens_in_a_step": ",.0f", "seconds_for_a_step": ".3g"}
    forms |= {"full_steps": ",", "days_for_all": ",.0f"}
    costs = [[name, *(f"{r[key]:{forms[key]}}" for key in forms)] for name, r in results.items() if "full_steps" in r]
    scores = [
        [name, f"{r['lines']:,}", f"{r['sacrebleu']:.1f}", f"{r['compound_split_bleu']:.1f}"]
        for name, r in results.items()
    ]
    head = ["", "parameters", "target tokens in a step", "seconds for a step", "the paper's steps", "days for those"]
    ways = ["", "lines of newstest2014", "sacreBLEU", "the paper's way"]
    return Exhibits({"step": table(head, costs), "both-ways": table(ways, scores)})


EXHIBITS = {each.__name__: each for each in (layers, recurrence, distance, middle, ablations, parsing, wmt14)}
