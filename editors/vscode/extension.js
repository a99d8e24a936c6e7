const os = require("node:os");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;
let lastChange = Promise.resolve();

async function start(outputChannel) {
  // In an untrusted workspace, VS Code leaves the workspace's own values out of these settings.
  const settings = vscode.workspace.getConfiguration("tslint");
  client = new LanguageClient(
    "tslint",
    // Windows looks for a program in the working folder first, which must not be the workspace.
    { command: settings.get("path"), args: ["server"], options: { cwd: os.homedir() } },
    {
      documentSelector: [{ scheme: "file", language: "python" }],
      outputChannel,
      initializationOptions: {
        trusted: vscode.workspace.isTrusted,
        python: settings.get("python") || null,
      },
    },
  );
  await client.start();
}

async function stop() {
  if (client?.isRunning()) await client.stop();
}

/** Runs one of the server's commands on the active file, and gives it the cursor. */
function atCursor(command) {
  return ({ document, selection: { active } }) =>
    vscode.commands.executeCommand(command, {
      textDocument: { uri: document.uri.toString() },
      position: { line: active.line, character: active.character },
    });
}

function activate(context) {
  const output = vscode.window.createOutputChannel("tslint");
  // Chained, so that two quick changes cannot leave two servers. The client shows its own errors.
  const restart = () => (lastChange = lastChange.then(stop).then(() => start(output)).catch(() => {}));
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("tslint.restart", restart),
    vscode.commands.registerTextEditorCommand("tslint.verifyAtCursor", atCursor("tslint.verify")),
    vscode.commands.registerTextEditorCommand("tslint.fixFile", atCursor("tslint.fixAll")),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("tslint")) restart();
    }),
  );
  return restart();
}

module.exports = { activate, deactivate: stop };
