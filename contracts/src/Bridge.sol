pragma solidity 0.8.39;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {MerkleProof} from "@openzeppelin/contracts/utils/cryptography/MerkleProof.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";
import {RateLimiter} from "@openzeppelin/contracts/utils/RateLimiter.sol";
import {ReentrancyGuardTransient} from "@openzeppelin/contracts/utils/ReentrancyGuardTransient.sol";
import {Council} from "./Council.sol";
import {Docket, Dockets} from "./Dockets.sol";
import {Messages, Post, Stake, Withdrawal} from "./Messages.sol";
import {Posts} from "./Posts.sol";

/// Holds a chain's funds. It has no owner and cannot be upgraded.
contract Bridge is Posts, ReentrancyGuardTransient {
    using Dockets for Docket;
    using RateLimiter for RateLimiter.SlidingWindow;
    using SafeERC20 for IERC20;

    enum OwnerKind {
        Ethereum,
        Ed25519
    }

    uint256 public constant DAILY_CAP_BPS = 1000;
    uint256 public constant MOST_HELD = 2 ** 112; // of a token, so that no sum on the chain overflows
    uint256 private constant LONGEST_NAME = 64;
    uint256 private constant SETTLED_WITH_ESCAPE = 128;

    mapping(address token => bool) public listed;
    /// Until it is refunded.
    mapping(uint64 number => bytes32) public deposits;
    mapping(uint64 withdrawal => uint256) public claimed;
    mapping(uint64 account => mapping(address token => uint256)) public paid;
    mapping(bytes32 leaf => bool) public escapeClaimed;
    /// These two are those of the post that escape froze.
    bytes32 public escapeRoot;
    uint64 public escapeEvents;

    mapping(bytes32 post => mapping(address token => uint256)) private _drawn;
    RateLimiter.SlidingWindow private _outflow;

    event Listed(uint64 indexed number, address token);
    event Deposited(
        uint64 indexed number, address indexed sender, bytes32 indexed owner, address token, uint128 amount, string name
    );
    event Claimed(uint64 indexed withdrawal, uint256 amount);
    event Paid(uint64 indexed number, uint64 withdrawal);
    event Escaped(uint64 indexed number, uint64 post);
    event EscapeClaimed(uint64 indexed account, address token, address exit, uint256 amount);
    event Refunded(uint64 indexed deposit);

    error IsPaused();
    error AlreadyListed();
    error NotListed();
    error BadOwner();
    error BadAmount();
    error NameTooLong();
    error BadProof();
    error AlreadyPaid();
    error OverPostTotal();
    error DailyCapReached();
    error TooSoonToEscape();
    error NotTheAnchor();
    error NotEscaping();
    error NotRefundable();

    modifier whileOpen() {
        require(!escaped, Escaping());
        require(!paused(), IsPaused());
        _;
    }

    constructor(address[5] memory signers, address[5] memory guardians, address[] memory tokens, uint48 challengePeriod)
        Council(signers, guardians)
        Posts(challengePeriod)
    {
        for (uint256 i; i < tokens.length; ++i) {
            listed[tokens[i]] = true;
        }
        // The limit differs by token and follows its balance, so `allowance` applies it.
        _outflow.updateSettings(24 hours, type(uint208).max);
    }

    /// A token is never delisted, so it is its own nonce.
    function listToken(address token, bytes[] calldata signatures) external beforeEscape {
        require(!listed[token], AlreadyListed());
        _checkSignatures(_hashTypedDataV4(Messages.hashListing(token)), signatures);
        listed[token] = true;
        emit Listed(++events, token);
    }

    function deposit(address token, uint256 amount, OwnerKind kind, bytes32 owner) external {
        depositNamed(token, amount, kind, owner, "");
    }

    /// Pays as much as the daily cap allows. Anyone may call it, and again for the rest.
    function claim(Post calldata post, Withdrawal calldata withdrawal, bytes32[] calldata proof)
        external
        nonReentrant
        whileOpen
        returns (uint256 part)
    {
        bytes32 id = idOf(post);
        address token = withdrawal.token;
        require(_posts.hasMatured(id), NotMature());
        require(MerkleProof.verifyCalldata(proof, post.withdrawalRoot, Messages.leaf(withdrawal)), BadProof());
        uint256 owed = Math.saturatingSub(withdrawal.amount, claimed[withdrawal.id]);
        require(owed > 0, AlreadyPaid());
        part = Math.min(owed, allowance(token));
        require(part > 0, DailyCapReached());
        require((_drawn[id][token] += part) <= _totalOf(post, token), OverPostTotal());

        _outflow.consume(_keyOf(token), part);
        claimed[withdrawal.id] += part;
        paid[withdrawal.account][token] += part;
        emit Claimed(withdrawal.id, part);
        if (part == owed) emit Paid(++events, withdrawal.id);
        IERC20(token).safeTransfer(withdrawal.recipient, part);
    }

    /// `post` must be the anchor. It is not read if there has never been one.
    function enterEscape(Post calldata post) external nonReentrant {
        (bytes32 id, uint64 number, uint256 from) = _settledAnchor(SETTLED_WITH_ESCAPE);
        require(block.timestamp >= from, TooSoonToEscape());
        if (id != 0) {
            require(idOf(post) == id, NotTheAnchor());
            (escapeRoot, escapeEvents) = (post.escapeRoot, post.events);
        }
        escaped = true;
        emit Escaped(++events, number);
    }

    /// Pays the equity, and whatever of the account's withdrawals was never claimed.
    function escapeClaim(Stake calldata stake, bytes32[] calldata proof)
        external
        nonReentrant
        returns (uint256 amount)
    {
        require(escaped, NotEscaping());
        bytes32 leaf = Messages.leaf(stake);
        require(MerkleProof.verifyCalldata(proof, escapeRoot, leaf), BadProof());
        require(!escapeClaimed[leaf], AlreadyPaid());
        escapeClaimed[leaf] = true;
        amount = Math.saturatingSub(uint256(stake.equity) + stake.withdrawn, paid[stake.account][stake.token]);
        emit EscapeClaimed(stake.account, stake.token, stake.exit, amount);
        if (amount > 0) IERC20(stake.token).safeTransfer(stake.exit, amount);
    }

    /// For a deposit that the frozen post does not have. The arguments are those of its event.
    function refundDeposit(uint64 number, address sender, address token, uint128 amount) external nonReentrant {
        require(escaped, NotEscaping());
        require(number > escapeEvents, NotRefundable());
        require(deposits[number] == keccak256(abi.encode(sender, token, amount)), NotRefundable());
        delete deposits[number];
        emit Refunded(number);
        IERC20(token).safeTransfer(sender, amount);
    }

    /// An Ethereum owner is its address, padded on the left. The name is a wish, for an account that is new.
    function depositNamed(address token, uint256 amount, OwnerKind kind, bytes32 owner, string memory name)
        public
        nonReentrant
        whileOpen
    {
        require(listed[token], NotListed());
        require(owner != 0 && (uint256(owner) >> 160 == 0) == (kind == OwnerKind.Ethereum), BadOwner());
        require(bytes(name).length <= LONGEST_NAME, NameTooLong());
        uint256 before = IERC20(token).balanceOf(address(this));
        IERC20(token).safeTransferFrom(msg.sender, address(this), amount);
        uint256 held = IERC20(token).balanceOf(address(this));
        require(held > before && held <= MOST_HELD, BadAmount());

        uint128 arrived = SafeCast.toUint128(held - before);
        deposits[++events] = keccak256(abi.encode(msg.sender, token, arrived));
        emit Deposited(events, msg.sender, owner, token, arrived, name);
    }

    /// What claims can still take: a tenth of what would be held without the last 24 hours' claims, less those.
    function allowance(address token) public view returns (uint256) {
        uint256 gone = _outflow.used(_keyOf(token));
        uint256 cap = Math.ceilDiv((IERC20(token).balanceOf(address(this)) + gone) * DAILY_CAP_BPS, 10_000);
        return Math.saturatingSub(cap, gone);
    }

    function _totalOf(Post calldata post, address token) private pure returns (uint256) {
        for (uint256 i; i < post.totals.length; ++i) {
            if (post.totals[i].token == token) return post.totals[i].amount;
        }
        return 0;
    }

    function _keyOf(address token) private pure returns (bytes32) {
        return bytes32(uint256(uint160(token)));
    }
}
