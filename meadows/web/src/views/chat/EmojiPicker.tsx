import { onSubmit } from "../parts/forms";
import { Popup, dismiss } from "../parts/Overlay";

const COLUMNS = 8;
const EMOJI = [
  ..."👍 👎 ❤️ 🎉 😂 👀 ✅ 🙏".split(" "),
  ..."😀 😊 😍 😎 🤔 😮 😢 😡".split(" "),
  ..."👋 👏 🙌 💪 🤝 🤷 🤦 🥳".split(" "),
  ..."🔥 💯 ⭐ 💡 🚀 ⚠️ ❌ ❓".split(" "),
  ..."🤖 🐛 🔧 📌 📚 ☕ 🌱 🌼".split(" "),
];
const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -COLUMNS, ArrowDown: COLUMNS };

export function EmojiPicker({ anchor, onPick }: { anchor: Element; onPick: (emoji: string) => void }) {
  const pick = (emoji: string) => (dismiss(), emoji && onPick(emoji));
  return (
    <Popup anchor={anchor} label="Choose an emoji">
      <div class="emoji-grid" onKeyDown={step}>
        {EMOJI.map((emoji, at) => (
          <button tabIndex={at ? -1 : 0} onClick={() => pick(emoji)}>
            {emoji}
          </button>
        ))}
      </div>
      <form onSubmit={onSubmit((field) => pick(field("emoji")))}>
        <input
          name="emoji"
          aria-label="Another emoji"
          placeholder="Type any other, then Enter"
          maxLength={32}
          autocomplete="off"
        />
      </form>
    </Popup>
  );
}

function step(event: KeyboardEvent): void {
  if (!(event.key in STEPS)) return;
  event.preventDefault();
  const buttons = [...(event.currentTarget as Element).querySelectorAll("button")];
  buttons[buttons.indexOf(event.target as HTMLButtonElement) + STEPS[event.key]!]?.focus();
}
