# Runs before a page's shell examples. It does what a reader does by hand: gives each server a
# terminal of its own, waits until it is up, and looks at what a command prints.
set -euo pipefail
server=
helpers=

stop() {
    local process
    for process in "$@"; do
        kill "$process"  # which fails if it has died
        wait "$process" || true
    done
}

# Waits until a command succeeds, unless the process that was started last dies first.
await() {
    until "$@" &>/dev/null; do
        kill -0 $!
        sleep 0.1
    done
}

curl() {
    local argument arguments=()
    for argument in "$@"; do
        case $argument in
            # On a slow machine a job may outlast the default wait.
            127.0.0.1:*/train | */retrain | */score | */audit) arguments+=("$argument?wait=300") ;;
            *) arguments+=("$argument") ;;
        esac
    done
    env curl --fail-with-body --silent --show-error --noproxy '*' \
        --connect-to "::127.0.0.1:$TEXTCAT_PORT" "${arguments[@]}"
}

textcat() {
    case $1 in
        serve)
            stop $server
            env textcat "$@" &
            server=$!
            await curl "127.0.0.1:$TEXTCAT_PORT/health/ready"
            ;;
        worker)
            env textcat "$@" &
            helpers="$! $helpers"
            await test -e textcat-data/alive
            ;;
        *) env textcat "$@" ;;
    esac
}

dask() {
    env dask "$@" &>"dask-$1.log" &
    helpers="$! $helpers"
    case $1 in
        scheduler) await grep 'Scheduler at' dask-scheduler.log ;;
        worker) await grep 'Registered to' dask-worker.log ;;
    esac
}

shows() {
    local output
    output=$(cat)
    echo "$output"
    grep -qFw -- "$1" <<<"$output"
}
