"""The flags that commands share. Each is named after the keyword that it sets in Python."""

import click

from .declaring import Flag, Listed, edge_flag, group, names_flag, switch

DATA = [
    click.Argument(["data"], required=False),
    switch("--example", help="Use the example table, UCI Wine, in place of DATA."),
]

JSON = switch("--json", "as_json", help="Print one JSON object.")

SCORING = group(
    "Score",
    Flag(["--score"], metavar="NAME", help="bic (default), aic, bdeu, k2, qnml, fnml, bge or bnrc."),
    Flag(["--ess"], type=float, metavar="X", help="BDeu's equivalent sample size (default 1)."),
    Flag(["--splines"], type=int, metavar="N", help="BNRC's B-splines for each parent (default 20)."),
    Flag(["--grid"], type=Listed(click.FLOAT), metavar="X,Y,...", help="BNRC's grid of smoothing scales."),
)

READING = group(
    "Reading the table",
    names_flag("--discrete", help="Columns to read as categories, or `all`."),
    names_flag("--continuous", help="Columns to read as numbers, or `all`."),
    names_flag("--columns", help="Use only these columns, in this order."),
    names_flag("--drop", help="Leave these columns out."),
    Flag(
        ["--missing"],
        metavar="error|drop|level",
        help="Refuse gaps (default), drop their rows, or keep them.",
    ),
    names_flag("--na", help="Every text that means missing, beside an empty cell."),
    Flag(["--bins"], type=int, metavar="N", help="Cut each continuous column into N quantiles."),
    Flag(["--case"], metavar="error|keep|fold", help="What to do with levels that differ only in case."),
    switch("--transpose", help="Variables are in rows, and the first column names them."),
    Flag(["--sheet"], metavar="NAME", help="The sheet of an Excel file."),
    Flag(
        ["--header"], type=int, metavar="LINE", help="The line of column names, from 1; 0 if there is none."
    ),
    Flag(["--separator"], metavar="MARK", help="The character between fields, or `tab`."),
    Flag(["--decimal"], metavar="MARK", help="The decimal point or comma."),
    Flag(["--thousands"], metavar="MARK", help="The mark between groups of three digits."),
    Flag(["--encoding"], metavar="NAME", help="The encoding of a text file (default UTF-8)."),
)

KNOWLEDGE = group(
    "Prior knowledge",
    Flag(
        ["--max-parents"], type=int, metavar="N", help="The most parents of any variable (default no limit)."
    ),
    edge_flag("--require", "required", help="An edge that the network must have."),
    edge_flag("--forbid", "forbidden", help="An edge that it must not have."),
    edge_flag("--allow", "allowed", help="One of the only edges that it may have."),
    Flag(
        ["--tier", "tiers"],
        type=Listed(),
        multiple=True,
        help="Variables of one time. Repeat it, earliest first: no edge leads back.",
    ),
    Flag(["--edge-prior"], type=float, metavar="X", help="The log prior that each edge adds to the score."),
    Flag(["--interventions"], metavar="COLUMN", help="The column that names the variables set in each row."),
    Flag(
        ["--knowledge"],
        metavar="FILE",
        multiple=True,
        help="A TOML file of these, with limits and priors one by one. May be repeated.",
    ),
)

PROBLEM = [*SCORING, *READING, *KNOWLEDGE]

RUNNING = group(
    "Running",
    Flag(["--store"], metavar="FOLDER", help="Keep the work here. The same command again resumes from it."),
    Flag(["--threads"], type=int, metavar="N", help="Cores to use in this process (default all)."),
    Flag(["--time-limit"], type=float, metavar="SECONDS", help="Stop cleanly after this long."),
    Flag(["--memory-limit"], metavar="SIZE", help="Stay within this, such as 8GB (default what is free)."),
    Flag(["--sigma"], type=int, metavar="N", help="The paper's sigma (default automatic)."),
    Flag(["--block-bits"], type=int, metavar="N", help="Low variables in each block (default automatic)."),
    switch("--quiet", "-q", help="Show no progress."),
)
