// Wilson's algorithm, speaking isowalk's line protocol:
//   isowalk verify --command 'node examples/wilson.js' --family trees
const { createHash } = require("node:crypto");
const { createInterface } = require("node:readline");

// Uniform numbers from the request's seed, so that a run can be repeated.
function uniforms(seed) {
  let block = Buffer.alloc(0), used = 0, blocks = 0;
  return () => {
    if (used === block.length) {
      block = createHash("shake128", { outputLength: 6 * 1024 }).update(`${seed} ${blocks++}`).digest();
      used = 0;
    }
    return block.readUIntLE((used += 6) - 6, 6) / 2 ** 48;
  };
}

function wilson({ vertices, edges, weights }, incident, random) {
  const inTree = Array.from({ length: vertices }, (_, vertex) => vertex === 0);
  const exit = [], tree = [];
  const across = (vertex) => edges[exit[vertex]][0] + edges[exit[vertex]][1] - vertex;
  for (let start = 1; start < vertices; start++) {
    for (let vertex = start; !inTree[vertex]; vertex = across(vertex)) {
      let rest = random() * incident[vertex].reduce((sum, edge) => sum + weights[edge], 0);
      exit[vertex] = incident[vertex].find((edge) => (rest -= weights[edge]) < 0) ?? incident[vertex][0];
    }
    for (let vertex = start; !inTree[vertex]; vertex = across(vertex)) {
      inTree[vertex] = true;
      tree.push(exit[vertex]);
    }
  }
  return tree;
}

createInterface({ input: process.stdin }).on("line", (line) => {
  const { instance, size, seed } = JSON.parse(line);
  const incident = Array.from({ length: instance.vertices }, () => []);
  instance.edges.forEach((ends, edge) => ends.forEach((vertex) => incident[vertex].push(edge)));
  const random = uniforms(seed);
  const draws = Array.from({ length: size }, () => wilson(instance, incident, random).join(" "));
  process.stdout.write(draws.join("\n") + "\n");
});
