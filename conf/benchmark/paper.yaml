# The paper's, from downloads alone: MISGENDERED with four-form declarations, and 15 templates of ours in place of its own.
# With its Table 6 saved as $PARITY_DATA/ptp-additions/templates.csv, give benchmark=misgendered+ptp-additions.
name: paper
sources: misgendered,own-additions
