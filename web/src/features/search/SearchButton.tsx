import { Search } from "lucide-react";
import { useEffect, useState } from "react";
import styles from "./Search.module.css";
import { SearchDialog } from "./SearchDialog";

function opensSearch({ key, ctrlKey, metaKey, target }: KeyboardEvent): boolean {
  const isTyping = target instanceof Element && target.matches("input, textarea, select");
  return (key === "k" && (ctrlKey || metaKey)) || (key === "/" && !isTyping);
}

export function SearchButton() {
  const [isOpen, setOpen] = useState(false);
  useEffect(() => {
    function listen(event: KeyboardEvent) {
      if (!opensSearch(event)) return;
      event.preventDefault();
      setOpen(true);
    }
    document.addEventListener("keydown", listen);
    return () => document.removeEventListener("keydown", listen);
  }, []);
  return (
    <>
      <button
        type="button"
        className={styles.opener}
        aria-keyshortcuts="/ Control+K Meta+K"
        onClick={() => setOpen(true)}
      >
        <Search aria-hidden />
        Search
        <kbd aria-hidden>/</kbd>
      </button>
      {isOpen && <SearchDialog onClose={() => setOpen(false)} />}
    </>
  );
}
