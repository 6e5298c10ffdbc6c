// Writes bundle/: the page, its assets under names that change with their content, and the libraries' licences.
import { build } from "esbuild";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

const { metafile } = await build({
  entryPoints: { script: "src/main.tsx", style: "src/styles/index.css", icon: "src/icon.svg" },
  outdir: "bundle/assets",
  entryNames: "[name]-[hash]",
  loader: { ".woff2": "file", ".svg": "copy" },
  target: ["chrome123", "firefox121", "safari17.5"],
  format: "esm",
  bundle: true,
  minify: true,
  metafile: true,
  legalComments: "none",
  banner: { js: "/* The licences of the libraries in this file are in licences.txt, beside it. */" },
  logLevel: "warning",
});

const assets = readdirSync("bundle/assets");
for (const name of assets.filter((each) => /\.(js|css)$/.test(each))) {
  writeFileSync(`bundle/assets/${name}.gz`, gzipSync(readFileSync(`bundle/assets/${name}`)));
}

const assetFor = (_, entry) => `assets/${assets.find((name) => name.startsWith(`${entry}-`))}`;
writeFileSync("bundle/index.html", readFileSync("src/index.html", "utf8").replace(/\{\{(\w+)\}\}/g, assetFor));

const libraries = new Set(
  Object.keys(metafile.inputs).flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
);
const notices = [...libraries].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  if (!files.length) throw new Error(`${name} has no licence file.`);
  return [`${name} ${version}`, ...files.map((file) => readFileSync(`${folder}/${file}`, "utf8").trim())].join("\n\n");
});
writeFileSync("bundle/assets/licences.txt", notices.join(`\n\n${"-".repeat(80)}\n\n`) + "\n");
