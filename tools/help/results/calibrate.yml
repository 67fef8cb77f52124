runs:
  - "@/curve.csv --collective all-reduce --cluster dgx-h100 --npus 2"
notes:
  mean_error_before: The mean of |predicted / measured - 1| before the fit, averaged over the curves or runs
  mean_error_after: The same after it, which is the error of a fit
  left_out_error: The same under leave-one-out cross-validation, which is the error of a prediction. It needs several curves or runs
  changes: The constants that moved
  measurements: A row for each curve or run, with those three errors
like: {measurements: ""}
