interface StepWatch {
  /** Registers a step. Call the returned function when the step is awaited. */
  add(step: string): () => void;
  /** The error to raise, if a step was forgotten. */
  close(): Error | undefined;
}

/** A step runs only when awaited, so one that never is would look like a pass. */
export function watchSteps(scenario: string): StepWatch {
  const waiting = new Set<{ step: string }>();
  const complaint = (): string => {
    const names = [...waiting].map(({ step }) => `"${step}"`).join(", ");
    return `The scenario "${scenario}" has steps that were never awaited, and so never ran: ${names}.`;
  };
  // Covers a scenario that is never closed.
  const onExit = (): void => {
    process.stderr.write(`${complaint()}\n`);
    process.exitCode ||= 1;
  };
  return {
    add(step) {
      const entry = { step };
      if (waiting.size === 0) process.on("exit", onExit);
      waiting.add(entry);
      // Some test runners end their workers without an exit event.
      setImmediate(() => {
        if (waiting.has(entry))
          process.emitWarning(`Step "${step}" has not been awaited, and does not run until it is.`);
      });
      return () => {
        waiting.delete(entry);
        if (waiting.size === 0) process.off("exit", onExit);
      };
    },
    close() {
      const error = waiting.size > 0 ? new Error(complaint()) : undefined;
      waiting.clear();
      process.off("exit", onExit);
      return error;
    },
  };
}
