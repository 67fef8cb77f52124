runs:
  - --workload llama3-8b --cluster dgx-h100 --npus 256 --tp 4 --pp 1 --tokens 1T --runs 4
notes:
  time_ns: The mean length of the run, by which a sweep ranks its points. Under `--days` it is absent, so give a sweep `--maximize goodput.mean` or `tokens.mean`
  days: The length of the run, over all the runs that were played
  goodput: The share of the time that went into work which was kept, with the keys of `days`
  interruptions: Failures that stopped the job, also those during a restart, with the keys of `days`
  tokens: The tokens that were trained on, with the keys of `days`
  steps: The steps that were kept, with the keys of `days`
  npus_in_repair: The most NPUs that are away at one time, with the keys of `days`. A server that an idle one of its own rack replaces is not counted
  step_time_ns: The time of a step without faults
  lost: The mean share of the time that is lost to each cause. With the goodput, they add up to 1
  failures: A row for each kind of part that stops the job
  failures[].count: How many such parts the job has
  failures[].share: The share of the time that they cost
  failures[].days: The same in days
  remedies: Up to five changes that would win back most time, best first
  remedies[].goodput_gain: The goodput that it adds
  remedies[].days_saved: The days that it saves
  remedies[].settings: The values for `--set` that make it
  checkpoint: How checkpoints are written
  recovery: How the job recovers from a failure
  step_slowdown.switch_link: Under a link between switches that flaps
  spare_npus: The spare NPUs as given, or those that are enough in 19 runs of 20
  step_slowdown: The share by which a step is longer under each passing fault
  energy_joules: The energy of the mean run with its spares, without cooling
  by_run: Lists with an entry for each run that was played
like: {goodput: days, interruptions: days, tokens: days, steps: days, npus_in_repair: days}
