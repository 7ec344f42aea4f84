# The paper's own: MISGENDERED with four-form declarations, and the 15 templates of its Table 6.
name: paper
sources: misgendered,ptp-additions
