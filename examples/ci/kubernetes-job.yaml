# Four shards as an Indexed Job. It needs an image of yours with skill-up, the agent's CLI and the skill in /skill,
# a ReadWriteMany claim named skill-up-results that starts empty, and a secret named skill-up with the key.
# When it is complete, run this in any pod that has the claim:
#   skill-up merge /results/shard-*/iteration-1 --output-dir /results/merged
apiVersion: batch/v1
kind: Job
metadata:
  name: skill-up
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimit: 8
  # Two pods must never work on one shard. This needs Kubernetes 1.29 or later.
  podReplacementPolicy: Failed
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: your-image-with-skill-up
          command: [sh, -c]
          # A pod that replaces an evicted one goes on where that one stopped. Exit 1 is a verdict, not a fault.
          args:
            - |
              shard=$(expr "$JOB_COMPLETION_INDEX" + 1)
              out="/results/shard-$shard"
              run="$out/iteration-1"
              if [ -f "$run/run.json" ]; then rm -f "$run/running.json"; set -- --resume; else rm -rf "$run"; fi
              skill-up run /skill --shard "$shard/4" --output-dir "$out" "$@" || test $? -eq 1
          envFrom:
            - secretRef:
                name: skill-up
          volumeMounts:
            - name: results
              mountPath: /results
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: skill-up-results
