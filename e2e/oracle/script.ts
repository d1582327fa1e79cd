import fc from "fast-check";

/** Commands, and whether each fails. Each leaves a file behind if it is run at all. */
const COMMANDS = [
  ["echo ok", false],
  [`printf '%s\\n' "it's \\"$HOME\\"" ^ünï`, false],
  ["echo 'log: Operation not permitted'", false],
  ["seq 20000", false],
  ["exit 3", true],
  ["no-such-program", true],
  ["touch x.sh; ./x.sh", true],
  ["echo 'git@example.test: Permission denied (publickey).' >&2; exit 128", true],
  ["echo 'touch: Read-only file system' >&2; exit 2", true],
  // Codex refuses this one.
  ["rm -rf build; exit 4", true],
];

/** What a model will reply in one conversation: the user's prompts, and the replies to each prompt, a subagent's too. */
export function scriptOf(engine, seed) {
  const random = randomOf(seed);
  const replies = new Map();
  let marks = 0;
  const mark = () => `m${seed}x${++marks}x`;
  const some = (most, make) => Array.from({ length: 1 + random.below(most) }, make);
  const maybe = (odds, make) => (random.below(odds) === 0 ? make() : []);
  const thought = () => maybe(3, () => [{ thinking: `Thinking ${mark()}.` }]);
  const text = (phase) => ({ text: `Piece ${mark()}${random.pick([".", ",\nand", " — ünï"])}`, phase });

  const toolCall = () => {
    const { shell, mcp, unknown, others } = engine.tools;
    const command = () => {
      const [[line, fails], file] = [random.pick(COMMANDS), `ran-${mark()}`];
      const block = shell(`touch ${file}; ${line}`);
      return { ...block, expects: [{ ...block.expects[0], file, status: fails ? "error" : "success" }] };
    };
    const rare = [() => mcp({ id: mark() }), () => unknown(mark()), () => random.pick(others)(mark())];
    return random.pick([command, command, command, ...rare])();
  };
  const step = () => {
    const made = some(3, toolCall);
    // A reply with only a hosted tool's call would end the turn.
    const calls = made.some(({ call }) => call) ? made : [...made, engine.tools.unknown(mark())];
    const lead = [...thought(), ...maybe(2, () => [text("commentary")])];
    return {
      blocks: [...lead, ...(engine.wrap?.(calls, random, seed) ?? calls)],
      end: random.below(8) ? "stop" : "broken",
    };
  };
  const answer = () => [
    ...maybe(3, () => [{ blocks: [text("final_answer")], end: random.pick(["length", "broken"]) }]),
    { blocks: some(3, () => [...thought(), text("final_answer")]).flat(), end: "stop" },
  ];
  const delegation = (prompt) => {
    replies.set(prompt, [
      { ...step(), end: "stop" },
      { blocks: [text("final_answer")].map(engine.report ?? ((block) => block)), end: "stop" },
    ]);
    return engine.delegate(prompt, random).map((block) => ({ blocks: [block], end: "stop" }));
  };

  const prompts = (random.below(6) ? ["1"] : ["1", "2"]).map((turn) => `ORACLE-${seed}-${turn}`);
  for (const prompt of prompts) {
    const helped = prompt === prompts.at(-1) ? maybe(4, () => delegation(`ORACLE-${seed}-helper`)) : [];
    replies.set(prompt, [...some(2, step), ...helped, ...answer()]);
  }
  return { prompts, replies };
}

function randomOf(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 1000 });
  const below = (bound) => numbers.pop() % bound;
  return { below, pick: (items) => items[below(items.length)] };
}
