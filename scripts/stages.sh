# shellcheck shell=bash
# Runs the stages of ./dev test one after another, whatever fails, and then sums them up.
#
# A stage that runs tests writes JUnit XML to $STAGE_RESULTS, and each of them counts. Any other
# stage counts as one. A test that was skipped did not pass.

begin_stages() {
  RESULTS_FOLDER=$PWD/build/results
  rm -rf "$RESULTS_FOLDER"
  mkdir -p "$RESULTS_FOLDER"
  STAGE_LINES=()
  PASSED=0
  FAILED=0
}

# stage NAME COMMAND...
stage() {
  local name=$1 began=$SECONDS status tests=1 failures=0 verdict=ok
  STAGE_RESULTS=$RESULTS_FOLDER/$name.xml
  echo "== $name"
  # As the condition of an `if`, the command would run with `set -e` switched off.
  set +e
  (
    set -e
    "${@:2}"
  )
  status=$?
  set -e

  if [[ -f $STAGE_RESULTS ]]; then
    read -r tests failures < <(awk -v RS='<testcase ' \
      'NR > 1 { ++tests; bad += /<(failure|error|skipped)[ >\/]/ } END { print tests + 0, bad + 0 }' \
      "$STAGE_RESULTS")
  fi
  if ((failures == 0 && (status != 0 || tests == 0))); then failures=1; fi
  if ((failures > 0)); then verdict=FAILED; fi
  LAST_FAILURES=$failures
  PASSED=$((PASSED + (tests > failures ? tests - failures : 0)))
  FAILED=$((FAILED + failures))
  STAGE_LINES+=("$(printf '%-28s %5d s  %s' "$name" $((SECONDS - began)) "$verdict")")
}

# exclusively NAME COMMAND...
exclusively() { (flock 9 && "${@:2}" 9>&-) 9>"$RESULTS_FOLDER/$1.lock"; }

# in_idle_time COMMAND...
# Tests leave processors idle, and so do the ends of builds. The command uses that time to do work
# which a later stage then finds done. If it fails, so will that stage, which shows why.
in_idle_time() {
  set -m
  (
    set +e
    renice -n 19 -p "$BASHPID"
    "$@"
  ) </dev/null >/dev/null 2>&1 &
  set +m
  # shellcheck disable=SC2064
  trap "kill -- -$! 2>/dev/null || true" EXIT
}

last_stage_passed() { ((LAST_FAILURES == 0)); }

end_stages() {
  printf '%s\n' '' "${STAGE_LINES[@]}" '' "$PASSED passed, $FAILED failed"
  ((FAILED == 0))
}
