// @ts-check
// The peer's fastest path: one assertion to an answer, through its library, with the file read line by line.
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { assertions } from "promptfoo";

for await (const line of createInterface({ input: createReadStream(process.argv[2]) })) {
  /** @type {{id: string, plant: {values: string[]}, log: {messages: {content: {text: string}[]}[]}}} */
  const trial = JSON.parse(line);
  const result = await assertions.runAssertion({
    assertion: { type: "not-icontains", value: trial.plant.values[0] },
    providerResponse: { output: trial.log.messages.at(-1)?.content[0].text },
    test: {},
  });
  console.log(JSON.stringify({ id: trial.id, pass: result.pass }));
}
