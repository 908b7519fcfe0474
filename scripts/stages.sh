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

last_stage_passed() { ((LAST_FAILURES == 0)); }

end_stages() {
  printf '%s\n' '' "${STAGE_LINES[@]}" '' "$PASSED passed, $FAILED failed"
  ((FAILED == 0))
}
