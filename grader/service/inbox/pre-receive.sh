#!/bin/sh
# Hands a push in: saves the files of the pushed commit as a zip in pushes/, where the robot
# finds them. It runs with the rights of whoever pushes, so the robot never has to run Git
# in a repository that a student can write. If the zip cannot be saved, the push is refused.

commit= other=
while read -r _ new ref; do
    case $new in *[!0]*) ;; *) continue ;; esac  # a deletion
    case $ref in
        refs/heads/main) commit=$new ;;
        refs/heads/master) commit=${commit:-$new} ;;
        refs/heads/*) other=$new ;;
    esac
done
if [ -z "$commit$(git for-each-ref refs/heads/main refs/heads/master)" ]; then
    commit=$other
fi
if [ -z "$commit" ]; then
    echo "Nothing was handed in. To hand in, push to the branch main: git push REMOTE HEAD:main"
    exit 0
fi

draft=pushes/.$$.tmp
if git archive --format=zip "$commit" > "$draft" &&
    mv "$draft" "pushes/$commit-$(date +%s)-$$.zip"
then
    echo "Handed in commit $(git rev-parse --short "$commit") at $(date '+%Y-%m-%d %H:%M:%S %Z')."
    echo "Your report will come by mail."
else
    rm -f "$draft"
    echo "Your work could not be handed in. Check your disk quota and push again."
    exit 1
fi
