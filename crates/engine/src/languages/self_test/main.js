let recent = new Array(500);
for (let i = 0; i < 1000000; i++) {
  recent[i % recent.length] = new Array(20).fill(i);
}
require("readline").createInterface({ input: process.stdin }).on("line", (line) => console.log(line));
