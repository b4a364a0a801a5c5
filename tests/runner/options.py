R = ("--operator=reference", "--cluster=embedded", "--out=out")
QUICK = "all-succeed[one-worker]"
FAILING = "scheduler-exits-early[before-a-worker-fails]"
DEFECT = "--set=defect=scheduler-decides"  # which fails FAILING, and not QUICK
STARTS = "Starting the embedded cluster"
